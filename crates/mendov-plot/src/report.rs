//! The page that describes discovered or enriched motifs. It loads nothing and runs no script.

use crate::text::escaped;
use crate::{Logo, Picture, Positions};

pub(crate) const STYLE: &str = "\
body{font:15px/1.45 system-ui,sans-serif;color:#222;background:#fff;max-width:72em;margin:2em auto;padding:0 1em;\
overflow-wrap:anywhere}\
h1{font-size:1.5em}h2{font-size:1.2em;border-top:1px solid #ccc;padding-top:1em;margin-top:1.5em}h3{font-size:1em}\
dl{display:grid;grid-template-columns:max-content 1fr;gap:.2em 1.5em}dt{color:#555}dd{margin:0}\
figure{display:inline-block;margin:.5em 2em .5em 0;max-width:100%;vertical-align:top}\
figcaption{color:#555;font-size:.9em}svg{max-width:100%;height:auto}\
.match{display:block}.warning{background:#fff3cd;padding:.5em 1em}";

/// One self-contained HTML page. All its strings are shown as text.
#[derive(Clone, Debug)]
pub struct MotifReport {
    /// The heading.
    pub title: String,
    /// Names and values that describe the search.
    pub facts: Vec<(String, String)>,
    /// Best first.
    pub motifs: Vec<MotifSection>,
}

/// One motif of a [`MotifReport`].
#[derive(Clone, Debug)]
pub struct MotifSection {
    /// The heading.
    pub title: String,
    /// Shown prominently.
    pub warning: Option<String>,
    /// Names and values.
    pub facts: Vec<(String, String)>,
    /// Its logos, each with a caption.
    pub logos: Vec<(String, Logo)>,
    /// Where its sites lie.
    pub positions: Positions,
    /// Similar motifs, each with a caption and logos that are drawn one below another.
    pub matches: Vec<(String, Vec<Logo>)>,
}

pub(crate) fn list(facts: &[(String, String)]) -> String {
    let item =
        |(name, value): &(String, String)| format!("<dt>{}</dt><dd>{}</dd>", escaped(name), escaped(value));
    format!("<dl>{}</dl>\n", facts.iter().map(item).collect::<String>())
}

pub(crate) fn figure(class: &str, caption: &str, picture: &Picture) -> String {
    let svg = picture.inline();
    format!("<figure class=\"{class}\"><figcaption>{}</figcaption>{svg}</figure>\n", escaped(caption))
}

impl MotifReport {
    /// The page.
    pub fn html(&self) -> String {
        let title = escaped(&self.title);
        let sections: String = self.motifs.iter().map(MotifSection::html).collect();
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>{STYLE}</style>\n</head>\n\
             <body>\n<h1>{title}</h1>\n{}{sections}</body>\n</html>\n",
            list(&self.facts)
        )
    }
}

impl MotifSection {
    fn html(&self) -> String {
        let mut html = format!("<section>\n<h2>{}</h2>\n", escaped(&self.title));
        html.extend(self.warning.iter().map(|text| format!("<p class=\"warning\">{}</p>\n", escaped(text))));
        html += &list(&self.facts);
        let logo = |(caption, logo): &(String, Logo)| {
            figure("logo", caption, &Logo::draw(std::slice::from_ref(logo)))
        };
        html.extend(self.logos.iter().map(logo));
        html += &figure("positions", "Where the sites lie", &self.positions.clone().draw());
        if !self.matches.is_empty() {
            html += "<h3>Significant matches in the database, each below this one</h3>\n";
        }
        html.extend(self.matches.iter().map(|(caption, logos)| figure("match", caption, &Logo::draw(logos))));
        html + "</section>\n"
    }
}
