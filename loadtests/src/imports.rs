//! Importing a PDF beside `pdftotext`, folders of PDFs of two sizes, and a folder of notes twice.

use std::{fs, path::Path, process::Command, time::Duration};

use anyhow::{Context, Result, ensure};

use crate::{dice::Dice, evolution::run_and_measure, service::Service, timed};

const NOTES: usize = 10_000;
const COPIES: [usize; 2] = [1, 4];

fn time(command: &mut Command) -> Result<Duration> {
    timed(|| {
        ensure!(command.status()?.success(), "{command:?} failed");
        Ok(())
    })
}

pub fn run(pdf: &str) -> Result<()> {
    let service = Service::start()?;
    let folder = service.scratch.path();
    let pdf = Path::new(pdf).canonicalize()?;
    let floor = time(Command::new("pdftotext").arg(&pdf).arg(folder.join("text"))).context("this needs pdftotext")?;
    let bytes = fs::read(&pdf)?;
    let request = format!("[{{\"Document\": \"Pdf\"}}, {}]\n", bytes.len());
    fs::write(folder.join("request"), [request.as_bytes(), &bytes].concat())?;
    let mut reader = service.cg(&["convert-documents"]);
    reader.stdin(fs::File::open(folder.join("request"))?);
    let reading = time(&mut reader)?;
    let ratio = reading.div_duration_f64(floor);
    println!("reading the PDF takes {reading:.1?}: {ratio:.1} times pdftotext");
    fs::create_dir(folder.join("pdfs"))?;
    for count in COPIES {
        (0..count).try_for_each(|number| fs::copy(&pdf, folder.join(format!("pdfs/{number}.pdf"))).map(drop))?;
        let (time, kilobytes) = run_and_measure(service.cg(&["import", "pdfs", "--dry-run"]))?;
        println!("a dry run over {count} of them takes {time:.1?}, and the command {} MB", kilobytes >> 10);
    }

    fs::create_dir(folder.join("notes"))?;
    let mut dice = Dice::seeded(NOTES as u64);
    for number in 0..NOTES {
        fs::write(folder.join(format!("notes/{number}.md")), format!("# Note {number}\n\n{}\n", dice.paragraph(3)))?;
    }
    let import = || time(&mut service.cg(&["import", "notes"]));
    let stored = import()?;
    let indexed = stored + timed(|| service.wait_until_indexed())?;
    let again = import()?;
    println!("{NOTES} notes are stored in {stored:.1?}, and have their vectors after {indexed:.1?}");
    let [of_stored, of_indexed] = [stored, indexed].map(|first| again.div_duration_f64(first));
    println!("a second run takes {again:.1?}: {of_stored:.2} of the one and {of_indexed:.3} of the other");
    Ok(())
}
