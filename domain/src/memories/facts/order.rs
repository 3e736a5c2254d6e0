//! Where a frame's words stand, which tells "from Leeds to York" from "from York to Leeds".

/// A word of a frame.
#[derive(Debug, Clone)]
pub struct PlacedWord {
    pub stem: String,
    /// Its position in the sentence.
    pub at: usize,
    /// The last word before it that gives it a role, such as `from`, `to` or `pays`. Empty if there is none.
    pub after: String,
}

#[derive(Debug, Clone)]
pub struct WordOrder(pub Vec<PlacedWord>);

impl WordOrder {
    /// Whether two words have traded roles, or two neighbours have traded places.
    pub fn swaps(&self, other: &Self) -> bool {
        if self.0.iter().map(|it| &it.stem).eq(other.0.iter().map(|it| &it.stem)) {
            return false;
        }
        let twin = |word: &PlacedWord| other.0.iter().find(|it| it.stem == word.stem);
        let twins: Vec<_> = self.0.iter().filter_map(|word| Some((word, twin(word)?))).collect();
        twins.iter().any(|(one, ones_twin)| {
            twins.iter().filter(|(two, _)| two.stem != one.stem).any(|(two, twos_twin)| {
                let trade_roles =
                    one.after != two.after && one.after == twos_twin.after && two.after == ones_twin.after;
                trade_roles || (one.at + 1 == two.at && twos_twin.at + 1 == ones_twin.at)
            })
        })
    }
}
