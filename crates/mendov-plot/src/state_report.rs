//! The page that describes a model's states. It loads nothing and runs no script.

use crate::HeatMap;
use crate::report::{STYLE, figure, list};
use crate::text::escaped;

const OWN_STYLE: &str = ".map{vertical-align:bottom}table{border-collapse:collapse}th,td{padding:.2em 1em;text-align:right}th{border-bottom:1px solid #ccc}";

/// One self-contained HTML page. All its strings are shown as text.
#[derive(Clone, Debug)]
pub struct StateReport {
    /// The heading.
    pub title: String,
    /// Names and values that describe the data and the fit.
    pub facts: Vec<(String, String)>,
    /// In order.
    pub sections: Vec<StateSection>,
}

/// One subject of a [`StateReport`].
#[derive(Clone, Debug, Default)]
pub struct StateSection {
    /// The heading.
    pub title: String,
    /// A paragraph on how to read it.
    pub text: String,
    /// Each with a caption.
    pub maps: Vec<(String, HeatMap)>,
    /// A header and rows, or nothing.
    pub table: Vec<Vec<String>>,
}

impl StateReport {
    /// The page.
    pub fn html(&self) -> String {
        let (title, facts) = (escaped(&self.title), list(&self.facts));
        let sections: String = self.sections.iter().map(StateSection::html).collect();
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n\
             <style>{STYLE}{OWN_STYLE}</style>\n<h1>{title}</h1>\n{facts}{sections}</html>\n"
        )
    }
}

impl StateSection {
    fn html(&self) -> String {
        let mut html =
            format!("<section>\n<h2>{}</h2>\n<p>{}</p>\n", escaped(&self.title), escaped(&self.text));
        html.extend(self.maps.iter().map(|(caption, map)| figure("map", caption, &map.clone().draw())));
        let row = |(index, cells): (usize, &Vec<String>)| {
            let tag = if index == 0 { "th" } else { "td" };
            let cells: String =
                cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect();
            format!("<tr>{cells}</tr>\n")
        };
        if !self.table.is_empty() {
            html +=
                &format!("<table>\n{}</table>\n", self.table.iter().enumerate().map(row).collect::<String>());
        }
        html + "</section>\n"
    }
}
