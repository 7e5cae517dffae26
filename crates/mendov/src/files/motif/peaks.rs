//! Input that may be sequences, or peaks on a genome.

use mendov_io::{Error, Input, Origin, Result};
use mendov_motif::{Motif, Residues};
use mendov_seq::{Alphabet, Layouts, SequenceReader, Strands, bed};

use crate::options::Argument;
use crate::verbs::motif::{Peaks, Selection};
use crate::verbs::{Records, Source};

/// Whether a file starts like FASTA, FASTQ or 2bit.
pub(super) fn holds_records(head: &[u8]) -> bool {
    let mut lines = head.split(|byte| b"\r\n".contains(byte));
    head.contains(&0) || lines.any(|line| matches!(line.trim_ascii(), [b'>' | b'@', ..]))
}

/// Whether a file holds coordinates and not sequences.
fn is_bed(input: &mut Input, has_genome: bool) -> Result<bool> {
    let head = input.peek()?;
    let head = &head[..head.len().min(4096)];
    if has_genome || holds_records(head) {
        return Ok(!holds_records(head));
    }
    let mut has_feature = false;
    // The last line may be cut short, so only a feature before any error counts.
    let _ = bed::read(Input::from_bytes("", head)?, |_| {
        has_feature = true;
        Ok(())
    });
    Ok(has_feature)
}

fn lacks_genome(input: &Input) -> Error {
    Error::usage("this looks like BED; give its genome with `genome`").in_file(input.name())
}

/// A better error for BED that could not be read as sequences. A pipe cannot be looked at again.
pub(super) fn refuse_bed(source: &Source) -> Result<()> {
    let Some(file) = source.files().first().filter(|file| !file.is_stream()) else { return Ok(()) };
    let mut input = file.open()?;
    if is_bed(&mut input, false)? { Err(lacks_genome(&input)) } else { Ok(()) }
}

/// The strands on which features are read for these motifs, of which those of RNA have only one.
pub(super) fn strands_for(motifs: &[Motif], chosen: Option<Strands>) -> Strands {
    chosen.unwrap_or(if motifs.iter().any(|motif| motif.is_rna) { Strands::Given } else { Strands::Both })
}

/// Reads sequences, or features and their letters in `genome`. Without `residues`, the letters tell.
pub(super) fn read_peaks(
    source: Source,
    genome: &Records,
    residues: Option<Residues>,
    selection: &Selection,
) -> Result<Peaks> {
    let source = Source { codes: residues.map(Residues::alphabet), ..source };
    // A pipe can be opened only once, so the input that is looked at is the one that is read.
    let mut inputs: Vec<Input> = source.files().iter().map(Origin::open).collect::<Result<_>>()?;
    let Some(first) = inputs.first_mut() else {
        return Peaks::of_reader(&source, source.open(&Alphabet::written(), Layouts::Any)?, selection);
    };
    if !is_bed(first, genome.is_set())? {
        let mut reader = SequenceReader::of_any(
            inputs.into_iter().map(Ok),
            Some(&Alphabet::written()),
            &source.table.declared(),
        )?;
        reader.restrict(source.region.clone());
        Peaks::of_reader(&source, reader, selection)
    } else if !genome.is_set() {
        Err(lacks_genome(first))
    } else if residues == Some(Residues::Protein) {
        Err(Error::usage("a genome is DNA"))
    } else {
        let genome = Source { meter: source.meter.clone(), ..genome.clone().into() };
        Peaks::of_features(&source, inputs, &genome, selection)
    }
}

/// The same for controls, if there are any.
pub(super) fn read_controls(
    control: &Records,
    genome: &Records,
    peaks: &Peaks,
    selection: &Selection,
) -> Result<Option<Peaks>> {
    if !control.is_set() {
        return Ok(None);
    }
    let controls = read_peaks(control.clone().into(), genome, Some(peaks.residues), selection)?;
    if controls.slices().is_empty() {
        return Err(controls.blamed(Error::new("there are no controls; give some, or leave out `control`")));
    }
    Ok(Some(controls))
}
