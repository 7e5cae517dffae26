//! Tracks side by side, as rows.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use mendov_io::table::is_among;
use mendov_io::{Error, Origin, Result, excerpt};
use mendov_runtime::{check_interrupt, ordered_map};

use super::open::Opened;
use super::track::{Part, Track};
use super::{Binning, Grid, Reading, Rows, Series, Signals, Zeroless, bins, columns};

/// Values are moved from columns to rows this many at a time.
const MOVED_VALUES: usize = 1 << 16;

/// `first` is the first of the files, which is open already.
pub(super) fn read(first: Opened, files: &[Origin], reading: &Reading) -> Result<Signals> {
    let found: Vec<String> = files.iter().map(track_name).collect();
    let order = columns::arrange(&found, &reading.wanted)?;
    let (first, mut tracks) = (Mutex::new(Some(first)), Vec::new());
    let read = |(): &mut (), column: usize| {
        let is_first = order[column] == 0;
        let open = is_first.then(|| first.lock().unwrap_or_else(PoisonError::into_inner).take()).flatten();
        let opened = open.map_or_else(|| Opened::new(files[order[column]].open()?, reading), Ok)?;
        Track::read(opened, reading, None)
    };
    let keep = |track| {
        tracks.push(track);
        Ok(())
    };
    ordered_map(order.len(), || (), read, keep)?;

    let mut signals = Signals {
        columns: if reading.wanted.is_empty() { found } else { reading.wanted.clone() },
        files: tracks.iter().map(|track| track.file.clone()).collect(),
        are_tracks: true,
        warnings: tracks.iter().find_map(Track::warning).into_iter().collect(),
        zeroless: zeroless(&tracks, reading),
        ..Signals::default()
    };
    let lengths = lengths(&tracks)?;
    let mut records = gather(&mut tracks);
    signals.warnings.extend(check_records(&records, &tracks, reading)?);
    for record in &mut records {
        let length = lengths.get(&record.id).copied();
        let grid = match reading.rows {
            Rows::Bins(binning) => record.close_bins(binning, length, tracks[0].wanted(&record.id)),
            _ => record.shared_intervals(&signals.files)?,
        };
        let (id, rows) = (record.id.clone(), signals.rows()..signals.rows() + grid.len());
        signals.records.push(Series { id, rows, grid, length, table: 0, lines: Grid::default() });
    }
    signals.values =
        Arc::new(interleave(records, &signals, reading).map_err(|error| error.in_file(signals.name()))?);
    Ok(signals)
}

/// The file's name without its folder and extensions.
fn track_name(file: &Origin) -> String {
    if file.is_stream() || matches!(file, Origin::Copied(_)) {
        return columns::unnamed(1).remove(0);
    }
    let name = file.name();
    let mut path = Path::new(&name);
    if path.extension().is_some_and(|extension| is_among(&extension.to_string_lossy(), "gz bgz zst zstd xz"))
    {
        path = Path::new(path.file_stem().unwrap_or_default());
    }
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn zeroless(tracks: &[Track<'_>], reading: &Reading) -> Vec<Zeroless> {
    let are_gaps_zero = matches!(reading.rows, Rows::Bins(Binning { is_uncovered_zero: true, .. }));
    let of_track = |(column, track): (usize, &Track<'_>)| {
        let (record, gap) = track.first_gap.clone().filter(|_| track.least > 0.0 && !are_gaps_zero)?;
        Some(Zeroless { column, least: track.least, record, gap })
    };
    tracks.iter().enumerate().filter_map(of_track).collect()
}

/// The lengths that any track gives. Refuses tracks that cannot be of one assembly.
fn lengths(tracks: &[Track<'_>]) -> Result<HashMap<String, usize>> {
    let mut known: HashMap<&str, (usize, &str)> = HashMap::default();
    let mismatch = |track: &Track<'_>, id: &str, found: String, (length, file): (usize, &str)| {
        let problem =
            format!("{found}, but {file} gives it {length} bases; are they from different assemblies?");
        Error::new(problem).in_file(&track.file).in_record(id)
    };
    for track in tracks {
        let mut own: Vec<_> = track.lengths.iter().collect();
        own.sort();
        for (id, &length) in own {
            let first = *known.entry(id).or_insert((length, &track.file));
            if first.0 != length {
                return Err(mismatch(track, id, format!("the record has {length} bases"), first));
            }
        }
    }
    for (track, part) in tracks.iter().flat_map(|track| track.parts.iter().map(move |part| (track, part))) {
        // A last bin of full width may reach past the end.
        if let Some(&first) = known.get(&*part.id).filter(|(length, _)| part.last_start >= *length) {
            return Err(mismatch(
                track,
                &part.id,
                format!("the record has values up to {}", part.span.end),
                first,
            ));
        }
    }
    Ok(known.into_iter().map(|(id, (length, _))| (id.to_owned(), length)).collect())
}

/// One record of all tracks.
struct Record {
    id: String,
    /// For each track, its part if it has one.
    parts: Vec<Option<Part>>,
}

fn gather(tracks: &mut [Track<'_>]) -> Vec<Record> {
    let (mut records, mut places, width) = (Vec::new(), HashMap::default(), tracks.len());
    for (column, track) in tracks.iter_mut().enumerate() {
        for part in std::mem::take(&mut track.parts) {
            let place = *places.entry(part.id.clone()).or_insert_with(|| {
                records.push(Record { id: part.id.clone(), parts: (0..width).map(|_| None).collect() });
                records.len() - 1
            });
            records[place].parts[column] = Some(part);
        }
    }
    records
}

/// Refuses tracks that have nothing in common, and warns of one that lacks some records.
fn check_records(records: &[Record], tracks: &[Track<'_>], reading: &Reading) -> Result<Option<String>> {
    let first_id = |track: &Track<'_>| {
        let id = track.first_id.as_ref().or(track.lengths.keys().min());
        id.map_or_else(String::new, |id| excerpt(id.as_bytes()))
    };
    for (column, track) in tracks.iter().enumerate() {
        let own = || records.iter().filter(|record| record.parts[column].is_some());
        let problem = match &reading.region {
            Some(region) if !track.has_wanted_record() => region.not_found(&first_id(track)),
            Some(_) if records.is_empty() => Error::new("there are no values in the region"),
            None if own().next().is_none() => Error::new("there are no values in this track"),
            None if own().all(|record| record.parts[0].is_none()) => Error::new(format_args!(
                "it has records such as '{}', and {} has only others, such as '{}'; tracks lie side by side, so they need one assembly and its names",
                first_id(track),
                tracks[0].file,
                first_id(&tracks[0])
            )),
            _ => continue,
        };
        return Err(problem.in_file(&track.file));
    }
    let lacking = |record: &Record| {
        let track = &tracks[record.parts.iter().position(Option::is_none)?];
        let id = excerpt(record.id.as_bytes());
        Some(format!(
            "{}: this track has nothing on '{id}', which another has, so it is uncovered there",
            track.file
        ))
    };
    Ok(records.iter().find_map(lacking))
}

impl Record {
    /// The bins from the first value to the last, or where uncovered bases are 0 all that are `wanted`.
    fn close_bins(&mut self, binning: Binning, length: Option<usize>, wanted: Option<Range<usize>>) -> Grid {
        let spans = || self.parts.iter().flatten().map(|part| &part.span);
        let first = spans().map(|span| span.start).min().unwrap_or(0);
        let last = spans().map(|span| span.end).max().unwrap_or(0);
        let reach = self.parts.iter().flatten().map(|part| part.reach).max().unwrap_or(0);
        let span = match (wanted.filter(|_| binning.is_uncovered_zero), length) {
            (Some(wanted), length) => wanted.start..length.unwrap_or(reach).min(wanted.end).max(last),
            (None, _) => first - first % binning.width..last,
        };
        for part in self.parts.iter_mut().flatten() {
            part.binner.take().into_iter().for_each(|binner| binner.close(span.end, &mut part.values));
        }
        Grid::regular(span, binning.width)
    }

    fn shared_intervals(&mut self, files: &[String]) -> Result<Grid> {
        let parts = self.parts.iter_mut().zip(files);
        let mut grids =
            parts.filter_map(|(part, file)| Some((std::mem::take(&mut part.as_mut()?.grid), file)));
        let (grid, first_file) = grids.next().expect("some track has the record");
        let Some((other, file)) = grids.find(|(other, _)| *other != grid) else { return Ok(grid) };
        let interval = |grid: &Grid, row: usize| (row < grid.len()).then(|| grid.interval(row));
        let row = (0..).find(|&row| interval(&grid, row) != interval(&other, row)).expect("they differ");
        let shown = |grid| interval(grid, row).map_or("none".into(), |it| format!("{}-{}", it.start, it.end));
        let problem = format!(
            "interval {} is {} here, and {} in {first_file}; give `bin` to put the tracks on one grid",
            row + 1,
            shown(&other),
            shown(&grid)
        );
        Err(Error::new(problem).in_file(file).in_record(&self.id))
    }
}

/// Moves the columns into rows. That goes from the end, so that each column can give its memory back as
/// the rows first touch theirs.
fn interleave(records: Vec<Record>, signals: &Signals, reading: &Reading) -> Result<Vec<f64>> {
    let width = signals.columns.len();
    bins::check_size(signals.rows() as f64 * width as f64)?;
    let mut values = vec![0.0; signals.rows() * width];
    let binning = if let Rows::Bins(binning) = reading.rows { Some(binning) } else { None };
    let uncovered = if binning.is_some_and(|binning| binning.is_uncovered_zero) { 0.0 } else { f64::NAN };
    let step = MOVED_VALUES.div_ceil(width);
    for (mut record, series) in records.into_iter().zip(&signals.records).rev() {
        let own = &mut values[series.rows.start * width..series.rows.end * width];
        let start = series.grid.interval(0).start;
        for (index, rows) in own.chunks_mut(step * width).enumerate().rev() {
            check_interrupt();
            rows.fill(uncovered);
            for (column, part) in record.parts.iter_mut().enumerate() {
                let Some(part) = part else { continue };
                let first_row = binning.map_or(0, |binning| (part.span.start - start) / binning.width);
                let kept = (index * step).saturating_sub(first_row).min(part.values.len());
                let cells =
                    rows[column..].iter_mut().step_by(width).skip(first_row.saturating_sub(index * step));
                cells.zip(part.values.drain(kept..)).for_each(|(cell, value)| *cell = value);
                part.values.shrink_to_fit();
            }
        }
    }
    Ok(values)
}
