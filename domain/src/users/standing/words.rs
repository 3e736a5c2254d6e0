//! Cuts a statement into words, with contractions and set phrases brought to one spelling.

use std::{collections::HashMap, ops::Range, sync::LazyLock};

use super::lexicon::Classes;

/// Stands for a passage in quotation marks, which is someone else's words.
const QUOTE: &str = "<quote>";
/// A quoted passage that is this short is a name or a term.
const TERM_WORDS_MAX: usize = 2;

/// Phrases and what they are read as. The first that fits is taken.
const SPELLINGS: &str = "im=i am,ive=i have,iam=i am,dont=do not,doesnt=does not,didnt=did not,cant=can not,\
    cannot=can not,can't=can not,won't=will not,wont=will not,isnt=is not,havent=have not,ain't=am not,u=you,ur=your,\
    whats=what is,let's=lets,name's=name is,my names=my name is,favorite=favourite,favorites=favourite,fav=favourite,\
    favourites=favourite,fave=favourite,go to is=favourite is,my go to=my favourite,pls=please,plz=please,bc=because,\
    cuz=because,coz=because,cos=because,b / c=because,w /=with,y / o=yo,years old=yo,year old=yo,yrs old=yo,yr old=yo,\
    years of age=yo,month old=yo,months old=yo,week old=yo,weeks old=yo,no longer=nolonger,any more=anymore,\
    any longer=anymore,from now on=henceforth,from here on out=henceforth,from here on=henceforth,\
    going forward=henceforth,moving forward=henceforth,in the future=henceforth,in future=henceforth,\
    for future reference=fyi,by the way=fyi,for the record=fyi,for context=fyi,for reference=fyi,just so you know=fyi,\
    so you know=fyi,heads up=fyi,to be honest=fyi,in general=generally,as a rule=generally,by default=always,\
    at all times=always,all the time=always,tend to=usually,tends to=usually,kind of=kinda,sort of=kinda,\
    a bit of=kinda,a bit=kinda,right now=today,at the moment=currently,these days=nowadays,this morning=today,\
    this afternoon=today,this evening=today,last night=today,this week=today,this weekend=today,this time=today,\
    for now=today,all day=today,this month=today,as well as=and,as well=too,even though=although,because of=becauseof,\
    given that=because,now that=because,seeing as=because,by heart=fluently,e . g .=including,such as=including,\
    dr .=dr,mr .=mr,mrs .=mrs,ms .=ms,st .=st,used to=usedto,gave up=quit,given up=quit,cut out=quit,passed away=died,\
    got rid of=sold,gave away=sold,full time=fulltime,part time=parttime,stay at home=stayathome,\
    self employed=selfemployed,hard of hearing=hardofhearing,color blind=colorblind,colour blind=colorblind,\
    left handed=lefthanded,right handed=righthanded,non binary=nonbinary,plant based=plantbased,low carb=lowcarb,\
    night owl=nightowl,early bird=earlybird,early riser=earlybird,morning person=earlybird,in law=inlaw,in laws=inlaw,\
    blood pressure=bloodpressure,guinea pig=guineapig,guinea pigs=guineapig,type 1=type1,type 2=type2,type i=type1,\
    type ii=type2,blood thinners=bloodthinner,blood thinner=bloodthinner,hearing aids=hearingaid,\
    hearing aid=hearingaid,air fryer=airfryer,bearded dragon=beardeddragon,non smoker=nonsmoker,born and raised=born,\
    born and bred=born,steam deck=steamdeck,apple watch=applewatch,instant pot=instantpot,heat pump=heatpump,\
    green card=citizenship,hay fever=hayfever,a lot of=many";

/// For a phrase's first word: the words that follow it, and what the whole is read as.
type Spellings = HashMap<&'static str, Vec<(Vec<&'static str>, &'static str)>>;

static SPELLINGS_BY_FIRST_WORD: LazyLock<Spellings> = LazyLock::new(|| {
    let mut spellings = Spellings::new();
    for (phrase, reading) in SPELLINGS.split(',').filter_map(|entry| entry.split_once('=')) {
        let mut words = phrase.split(' ');
        spellings.entry(words.next().unwrap_or_default()).or_default().push((words.collect(), reading));
    }
    spellings
});

/// A word or a punctuation mark.
#[derive(Debug, Clone)]
pub struct Word {
    /// In lower case.
    pub text: String,
    /// Its bytes in the statement. Empty for a word that is only implied.
    pub span: Range<usize>,
    pub is_capitalised: bool,
    pub classes: Classes,
}

impl Word {
    fn new(text: &str, span: Range<usize>, is_capitalised: bool) -> Self {
        Self { text: text.to_owned(), span, is_capitalised, classes: Classes::of(text) }
    }

    pub fn implied(text: &str) -> Self {
        Self::new(text, 0..0, false)
    }

    pub fn is(&self, class: &str) -> bool {
        Classes::named(class).is_some_and(|class| self.classes.overlaps(class))
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.contains(&self.text.as_str())
    }

    /// The capital at the start of a statement says nothing.
    pub fn is_name(&self) -> bool {
        self.is_capitalised && self.span.start > 0 && !self.is("function")
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit()) || self.is("number")
    }
}

pub fn split(statement: &str) -> Vec<Word> {
    let pieces = without_quotes(pieces(statement));
    let mut words = Vec::new();
    let mut rest = pieces.as_slice();
    while let Some((piece, after)) = rest.split_first() {
        let is_capitalised = statement.get(piece.span.clone()).is_some_and(|it| it.contains(char::is_uppercase));
        let mut spellings = SPELLINGS_BY_FIRST_WORD.get(piece.text.as_str()).into_iter().flatten();
        let spelling = spellings.find(|(tail, _)| after.iter().take(tail.len()).map(|it| &it.text).eq(tail));
        let (taken, after) = after.split_at(spelling.map_or(0, |(tail, _)| tail.len()));
        let span = piece.span.start..taken.last().unwrap_or(piece).span.end;
        let texts = spelling.map_or_else(|| uncontracted(&piece.text), |(_, reading)| reading.split(' ').collect());
        words.extend(texts.into_iter().map(|text| Word::new(text, span.clone(), is_capitalised)));
        rest = after;
    }
    words
}

fn uncontracted(word: &str) -> Vec<&str> {
    const ENDINGS: [(&str, &str); 6] =
        [("n't", "not"), ("'m", "am"), ("'re", "are"), ("'ve", "have"), ("'d", "would"), ("'ll", "will")];
    if let Some(stem) = word.strip_suffix("'s") {
        let is_pronoun = ["he", "she", "it", "that", "what", "who", "there", "here", "how", "where"].contains(&stem);
        return vec![stem, if is_pronoun { "is" } else { "'s" }];
    }
    ENDINGS.iter().find_map(|(ending, full)| Some(vec![word.strip_suffix(ending)?, full])).unwrap_or_else(|| vec![word])
}

struct Piece {
    text: String,
    span: Range<usize>,
}

fn pieces(statement: &str) -> Vec<Piece> {
    let mut pieces = Vec::<Piece>::new();
    let mut chars = statement.char_indices().peekable();
    let mut previous = ' ';
    let mut is_in_word = false;
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |(_, next)| *next);
        let c = match c {
            '’' | '‘' => '\'',
            '“' | '”' | '«' | '»' | '„' | '`' => '"',
            '—' | '–' => '—',
            other => other,
        };
        let is_inside = is_in_word && next.is_alphanumeric();
        let is_in_number = previous.is_ascii_digit() && next.is_ascii_digit();
        let continues_word = c.is_alphanumeric()
            || (is_inside && matches!(c, '\'' | '.' | '@' | '_'))
            || (is_in_number && matches!(c, ',' | ':'))
            || (is_in_word && matches!(c, '+' | '#'));
        let end = chars.peek().map_or(statement.len(), |(end, _)| *end);
        match pieces.last_mut() {
            Some(last) if continues_word && is_in_word => {
                last.text.extend(c.to_lowercase());
                last.span.end = end;
            }
            // A hyphen parts words as a space does, and an apostrophe after a plural opens no quotation.
            _ if c.is_whitespace() || (c == '-' && is_inside) || (c == '\'' && previous == 's') => {}
            _ => pieces.push(Piece { text: c.to_lowercase().collect(), span: at..end }),
        }
        is_in_word = continues_word;
        previous = c;
    }
    pieces
}

/// A quotation that is never closed runs to the end, as it may go on in the next sentence.
fn without_quotes(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut kept = Vec::<Piece>::new();
    let mut pieces = pieces.into_iter();
    while let Some(piece) = pieces.next() {
        let is_inch_mark = kept.last().is_some_and(|last| {
            last.span.end == piece.span.start && last.text.starts_with(|c: char| c.is_ascii_digit())
        });
        if !matches!(piece.text.as_str(), "\"" | "'") {
            kept.push(piece);
        } else if !is_inch_mark {
            let mut end = piece.span.end;
            let inside = pieces.by_ref().inspect(|it| end = it.span.end).take_while(|it| it.text != piece.text);
            let mut inside: Vec<_> = inside.collect();
            let is_term = inside.len() <= TERM_WORDS_MAX && !inside.iter().any(|it| it.text.starts_with("i'"));
            match inside.last_mut().filter(|_| is_term) {
                Some(last) => last.span.end = end,
                None => inside = vec![Piece { text: QUOTE.into(), span: piece.span.start..end }],
            }
            kept.extend(inside);
        }
    }
    kept
}
