//! Files of known labels.

use std::path::Path;

use mendov_io::{Origin, Result};

use crate::options::{Argument, Kind, Options, Paths, Value};
use crate::verbs::Records;
use crate::verbs::hmm::{Labels, Unlabelled};

/// What is known of the labels.
#[derive(Clone, Debug, Options)]
pub struct LabelFiles {
    /// Labelled regions as BED, GFF3 or GTF. LABEL= gives all one label, and LABEL:TYPE= picks features,
    /// as in coding:CDS=genes.gff3
    #[option(value = "[LABEL[:TYPE]=]FILE", many)]
    pub labels: Vec<LabelFile>,
    /// The label of all positions outside `labels`, or "unknown" to allow any; needed if there are such
    #[option(value = "LABEL|unknown", requires = "labels")]
    pub unlabelled: Option<String>,
}

/// A BED, GFF3 or GTF file of labelled regions.
#[derive(Clone, Debug)]
pub struct LabelFile {
    /// The label of every region, or `LABEL:TYPE`; see [`Labels::read`].
    pub label: Option<String>,
    /// The file.
    pub file: Origin,
}

impl Argument for LabelFile {
    fn kind() -> Kind {
        Kind::Input("regions")
    }

    fn parse(value: Value) -> Result<Self, String> {
        if let Value::Named(_) = value {
            return Argument::parse(value).map(|(label, file)| Self { label: Some(label), file });
        }
        let file = Origin::parse(value)?;
        let absent = file.path().filter(|path| !path.exists()).and_then(Path::to_str);
        Ok(match absent.and_then(|text| text.split_once('=')) {
            Some((label, path)) => Self { label: Some(label.into()), file: path.into() },
            None => Self { label: None, file },
        })
    }

    fn add_paths(&self, paths: &mut Paths) {
        self.file.add_paths(paths);
    }
}

impl LabelFiles {
    /// In `--labels a.bed genome.fa`, the list of labels has swallowed the sequences.
    pub(super) fn give_back(&mut self, source: &mut super::Source) {
        if !source.sequences.is_set() && source.seq.is_none() && self.labels.len() > 1 {
            source.sequences = Records::Files(self.labels.pop().map(|last| last.file).into_iter().collect());
        }
    }

    /// None if there are no files.
    pub fn read(&self) -> Result<Option<Labels>> {
        let mut labels = Labels::new(match self.unlabelled.as_deref() {
            None => Unlabelled::Refuse,
            Some("unknown") => Unlabelled::Unknown,
            Some(label) => Unlabelled::Label(label.into()),
        });
        for LabelFile { label, file } in &self.labels {
            let mut input = file.open()?;
            if input.peek()?.starts_with(b">") {
                let problem =
                    "this is FASTA, but BED or GFF is needed; put the sequence files before `labels`";
                return Err(input.error(problem));
            }
            labels.read(input, label.as_deref())?;
        }
        Ok((!self.labels.is_empty()).then_some(labels))
    }
}
