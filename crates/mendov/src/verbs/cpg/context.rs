//! The tracks around the calls in a picture.

use std::collections::HashMap;
use std::ops::Range;

use mendov_io::{Text, excerpt};
use mendov_plot::{Block, Browser, Cpg, Gene, Lane, Picture};
use mendov_seq::Strand;
use mendov_seq::annotation::{Annotation, Element, merged, spanning};
use mendov_seq::methylation::{Methylome, Site};

use super::annotate::overlaps;
use super::spellings::Spellings;
use crate::verbs::Named;

/// Genes, methylation and other regions to draw. By default there are none.
#[derive(Debug, Default)]
pub struct Context {
    /// Drawn at the top.
    pub genes: Option<Annotation>,
    /// A track for each, below the calls.
    pub methylation: Vec<Named<Methylome>>,
    /// A track for each, at the bottom.
    pub regions: Vec<Named<Annotation>>,
    /// Once it is drawn, the tracks that lack the record or name it otherwise.
    pub warnings: Vec<String>,
}

impl Context {
    /// `curves` come between the calls and the methylation.
    pub(super) fn draw(
        &mut self,
        id: &str,
        span: Range<usize>,
        calls: Vec<Lane>,
        curves: Vec<Lane>,
    ) -> Picture {
        let (mut lanes, warnings) = (Vec::new(), &mut self.warnings);
        if let Some(genes) = &self.genes {
            lanes.push(Lane::Genes("genes".into(), genes_in(on_record(genes, "genes", id, warnings), &span)));
        }
        lanes.extend(calls.into_iter().chain(curves));
        for Named { name, value } in &self.methylation {
            let sites = sites_on_record(value, name, id, warnings).iter();
            let cpg = |site: &Site| Cpg {
                position: site.position as usize,
                level: site.level(),
                reads: site.reads.into(),
            };
            lanes.push(Lane::Methylation(
                name.clone(),
                sites.map(cpg).filter(|it| span.contains(&it.position)).collect(),
            ));
        }
        for Named { name, value } in &self.regions {
            lanes.push(Lane::Regions(name.clone(), blocks_in(on_record(value, name, id, warnings), &span)));
        }
        Browser { record: id.into(), span, lanes }.draw()
    }

    /// The end of the last feature on a record, if any track has one there.
    pub(super) fn last_end(&self, calls: &[Named<Annotation>], id: &str) -> Option<usize> {
        let annotations = calls.iter().chain(&self.regions).map(|track| &*track.value).chain(&self.genes);
        let elements = annotations.flat_map(|annotation| on_record(annotation, "", id, &mut Vec::new()));
        let sites = self
            .methylation
            .iter()
            .filter_map(|it| sites_on_record(&it.value, "", id, &mut Vec::new()).last());
        elements.map(|element| element.range.end).chain(sites.map(|site| site.position as usize + 2)).max()
    }
}

/// The name under which a track has the record.
fn spelling<'a>(
    ids: impl Iterator<Item = &'a str>,
    track: &str,
    id: &'a str,
    warnings: &mut Vec<String>,
) -> Option<&'a str> {
    let track = format!("the track '{}'", excerpt(track.as_bytes()));
    let spellings = Spellings::new(&[id], ids, &track);
    let name = spellings.get(id);
    let missing = name.is_none().then(|| {
        format!(
            "{track} has nothing on '{}'; its chromosomes are {}",
            excerpt(id.as_bytes()),
            spellings.examples
        )
    });
    warnings.extend(spellings.warning.or(missing));
    name
}

pub(super) fn on_record<'a>(
    annotation: &'a Annotation,
    track: &str,
    id: &str,
    warnings: &mut Vec<String>,
) -> Vec<&'a Element> {
    let name = spelling(annotation.chroms.iter().map(Text::as_str), track, id, warnings);
    annotation.elements.iter().filter(|element| Some(element.chrom.as_str()) == name).collect()
}

fn sites_on_record<'a>(
    methylome: &'a Methylome,
    track: &str,
    id: &str,
    warnings: &mut Vec<String>,
) -> &'a [Site] {
    let all = methylome.chromosomes();
    let name = spelling(all.iter().map(|chromosome| chromosome.name.as_str()), track, id, warnings);
    all.iter().find(|chromosome| Some(chromosome.name.as_str()) == name).map_or(&[], |it| &it.sites)
}

pub(super) fn blocks_in(elements: Vec<&Element>, span: &Range<usize>) -> Vec<Block> {
    let block = |it: &Element| Block {
        range: it.range.clone(),
        name: it.name.clone().map(Into::into),
        colour: it.colour,
    };
    elements.into_iter().filter(|element| overlaps(element, span)).map(block).collect()
}

/// The transcripts of a gene become one model with the exons of all. In BED, those are the lines of one
/// name and strand that overlap.
fn genes_in(mut transcripts: Vec<&Element>, span: &Range<usize>) -> Vec<Gene> {
    transcripts.retain(|transcript| overlaps(transcript, span));
    transcripts.sort_by_key(|transcript| transcript.range.start);
    let (mut genes, mut latest) = (Vec::<Gene>::new(), HashMap::new());
    for transcript in transcripts {
        let Element { range, name, gene_id, strand, exons, coding, .. } = transcript;
        let is_reverse = strand.map(|strand| strand == Strand::Reverse);
        let key = (gene_id.as_ref().or(name.as_ref()), is_reverse);
        let is_same = |&index: &usize| gene_id.is_some() || range.start < genes[index].range.end;
        let index = latest.get(&key).copied().filter(is_same).unwrap_or_else(|| {
            genes.push(Gene { name: name.clone().unwrap_or_default().into(), is_reverse, ..Gene::default() });
            genes.len() - 1
        });
        latest.insert(key, index);
        let (gene, exons) =
            (&mut genes[index], if exons.is_empty() { std::slice::from_ref(range) } else { exons });
        gene.range = spanning(&gene.range, range);
        gene.exons.extend_from_slice(exons);
        gene.coding.extend(exons.iter().map(|exon| exon.start.max(coding.start)..exon.end.min(coding.end)));
    }
    genes
        .into_iter()
        .map(|gene| Gene { exons: merged(gene.exons), coding: merged(gene.coding), ..gene })
        .collect()
}
