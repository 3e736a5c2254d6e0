//! One page with a load run's figures and plots.

use std::{path::Path, time::Duration};

use anyhow::Result;
use plotters::prelude::*;

use super::mix::{Kind, Outcome};

type Line = (String, Vec<(f64, f64)>);

const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];

#[derive(Default)]
pub struct Report {
    figures: String,
    plots: String,
}

impl Report {
    pub fn say(&mut self, line: String) {
        println!("{line}");
        self.figures += &format!("{line}\n");
    }

    pub fn plot_by_rate(&mut self, title: &str, stages: &[(f64, Outcome)]) -> Result<()> {
        for percent in [50, 95] {
            self.plot(
                &format!("{title}, p{percent}"),
                ["Requests offered a second", "ms"],
                &latencies(stages, percent),
            )?;
        }
        Ok(())
    }

    pub fn plot_by_time(&mut self, title: &str, outcome: &Outcome) -> Result<()> {
        let second = |at| (at as f64, outcome.between(Duration::from_secs(at), Duration::from_secs(at + 1)));
        let seconds = Vec::from_iter((0..outcome.span.as_secs()).map(second));
        self.plot(&format!("{title}, p95"), ["Seconds", "ms"], &latencies(&seconds, 95))?;
        let line = |name: &str, rate: fn(&Outcome) -> f64| {
            (name.into(), seconds.iter().map(|(at, it)| (*at, rate(it))).collect())
        };
        let rates = [line("Offered", |it| it.samples.len() as f64), line("Served", Outcome::served_rate)];
        self.plot(title, ["Seconds", "Requests a second"], &rates)
    }

    fn plot(&mut self, title: &str, [across, up]: [&str; 2], lines: &[Line]) -> Result<()> {
        let points = lines.iter().flat_map(|(_, points)| points);
        let (right, top) = points.fold((1.0, 1.0), |(right, top), (x, y)| (x.max(right), y.max(top)));
        let page = SVGBackend::with_string(&mut self.plots, (560, 340)).into_drawing_area();
        let mut chart = ChartBuilder::on(&page)
            .caption(title, ("sans-serif", 18))
            .margin(16)
            .x_label_area_size(40)
            .y_label_area_size(56)
            .build_cartesian_2d(0.0..right, 0.0..top * 1.1)?;
        chart.configure_mesh().max_light_lines(0).x_desc(across).y_desc(up).draw()?;
        for ((name, points), colour) in lines.iter().zip(COLOURS) {
            let drawn = chart.draw_series(LineSeries::new(points.clone(), colour.stroke_width(2)))?;
            drawn.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2)));
        }
        chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft).background_style(WHITE).draw()?;
        Ok(page.present()?)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let Self { figures, plots } = self;
        std::fs::write(
            path,
            format!("<!doctype html><meta charset=utf-8><title>Load</title><pre>{figures}</pre>{plots}"),
        )?;
        println!("Wrote {}.", path.display());
        Ok(())
    }
}

fn latencies(outcomes: &[(f64, Outcome)], percent: usize) -> [Line; 4] {
    Kind::ALL.map(|kind| {
        let points = outcomes.iter().map(|(at, it)| (*at, it.milliseconds(kind, percent)));
        (format!("{kind:?}"), points.filter(|(_, time)| time.is_finite()).collect())
    })
}
