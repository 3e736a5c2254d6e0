//! Importing a PDF beside `pdftotext`, folders of PDFs of two sizes, and a folder of notes twice.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};

use crate::{dice::Dice, evolution::run_and_measure, service::Service, timed};

const NOTES: usize = 10_000;
const COPIES: [usize; 2] = [1, 4];

pub fn run(pdf: &str) -> Result<()> {
    let service = Service::start()?;
    let folder = service.scratch.path();
    let pdf = Path::new(pdf).canonicalize()?;
    let (floor, _) = run_and_measure({
        let mut pdftotext = Command::new("pdftotext");
        pdftotext.arg(&pdf).arg(folder.join("text"));
        pdftotext
    })
    .context("this needs pdftotext")?;
    let bytes = fs::read(&pdf)?;
    let request = format!("[{{\"Document\": \"Pdf\"}}, {}]\n", bytes.len());
    fs::write(folder.join("request"), [request.as_bytes(), &bytes].concat())?;
    let mut reader = service.cg(&["convert-documents"]);
    reader.stdin(fs::File::open(folder.join("request"))?);
    let (reading, peak) = run_and_measure(reader)?;
    let ratio = reading.div_duration_f64(floor);
    println!("reading the PDF takes {reading:.1?} and {} MB: {ratio:.1} times pdftotext", peak >> 20);
    fs::create_dir(folder.join("pdfs"))?;
    for count in COPIES {
        (0..count).try_for_each(|number| fs::copy(&pdf, folder.join(format!("pdfs/{number}.pdf"))).map(drop))?;
        let (time, peak) = run_and_measure(service.cg(&["import", "pdfs", "--dry-run"]))?;
        println!("a dry run over {count} of them takes {time:.1?}, and the command {} MB", peak >> 20);
    }

    fs::create_dir(folder.join("notes"))?;
    let mut dice = Dice::seeded(NOTES as u64);
    for number in 0..NOTES {
        fs::write(folder.join(format!("notes/{number}.md")), format!("# Note {number}\n\n{}\n", dice.paragraph(3)))?;
    }
    let import = || {
        ensure!(service.cg(&["import", "notes"]).status()?.success(), "the import failed");
        Ok(())
    };
    let stored = timed(import)?;
    let indexed = stored + timed(|| service.wait_until_indexed())?;
    let again = timed(import)?;
    println!("{NOTES} notes are stored in {stored:.1?}, and have their vectors after {indexed:.1?}");
    let [of_stored, of_indexed] = [stored, indexed].map(|first| again.div_duration_f64(first));
    println!("a second run takes {again:.1?}: {of_stored:.2} of the one and {of_indexed:.3} of the other");
    Ok(())
}
