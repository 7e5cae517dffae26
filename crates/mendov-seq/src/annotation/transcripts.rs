//! Putting transcripts together from the lines of GTF or GFF3, which may come in any order.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use mendov_io::{Result, Text};

use super::{Element, merged, spanning};
use crate::Strand;
use crate::gff::Feature;

/// What a line's type makes it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Kind {
    Gene,
    Transcript,
    Exon,
    Coding,
    /// A UTR, or a start or stop codon.
    Part,
    /// Anything else. It is a transcript if exons name it as their parent.
    #[default]
    Other,
}

impl Kind {
    /// By the Sequence Ontology's terms, such as `ncRNA_gene`, `lnc_RNA` and `five_prime_UTR`.
    fn of(kind: &str) -> Self {
        let ends_with = |end: &str| {
            let start = kind.len().checked_sub(end.len());
            start.is_some_and(|start| kind.as_bytes()[start..].eq_ignore_ascii_case(end.as_bytes()))
        };
        let endings = [
            ("exon", Self::Exon),
            ("CDS", Self::Coding),
            ("UTR", Self::Part),
            ("_codon", Self::Part),
            ("RNA", Self::Transcript),
            ("transcript", Self::Transcript),
            ("gene", Self::Gene),
        ];
        endings.into_iter().find(|(end, _)| ends_with(end)).map_or(Self::Other, |(_, kind)| kind)
    }
}

/// A gene or a transcript, as far as its lines have come.
#[derive(Default)]
struct Node {
    element: Element,
    kind: Kind,
    id: Option<Text>,
    scope: Scope,
    /// The gene's name, where a line of this node gives it.
    gene_name: Option<Text>,
    parent: Option<Text>,
    /// GFF3 may give these and no exons.
    coding_and_untranslated: Vec<Range<usize>>,
    has_parts: bool,
}

/// In GTF, the gene and strand of a transcript. Its id need be unique only within those.
type Scope = Option<(Text, Option<Strand>)>;

#[derive(Default)]
pub(super) struct Assembler {
    nodes: Vec<Node>,
    /// By record, id and scope. One id may stand on both X and Y.
    indices: HashMap<(Text, Text, Scope), usize>,
    /// The node of the last line, which is that of most lines.
    last: usize,
}

fn attribute<'a>(feature: &Feature<'a>, keys: &[&str]) -> Option<Cow<'a, str>> {
    keys.iter().find_map(|key| feature.attribute(key).filter(|value| !value.is_empty()))
}

fn scope(kind: Kind, feature: &Feature<'_>) -> Scope {
    let is_of_transcript =
        kind != Kind::Gene && feature.is_gtf() && attribute(feature, &["transcript_id"]).is_some();
    is_of_transcript.then(|| (attribute(feature, &["gene_id"]).unwrap_or_default().into(), feature.strand))
}

impl Assembler {
    pub fn add(&mut self, feature: &Feature<'_>) -> Result<()> {
        let (kind, is_gtf) = (Kind::of(feature.kind), feature.is_gtf());
        let is_part = matches!(kind, Kind::Exon | Kind::Coding | Kind::Part);
        let keys: &[&str] = match (kind, is_gtf) {
            (Kind::Other, true) => return Ok(()),
            (Kind::Gene, true) => &["gene_id"],
            (_, true) => &["transcript_id", "gene_id"],
            (_, false) if is_part => &["Parent", "transcript_id", "ID"],
            (_, false) => &["ID"],
        };
        match attribute(feature, keys) {
            Some(parents) if is_part && !is_gtf => parents
                .split(',')
                .filter(|id| !id.is_empty())
                .try_for_each(|parent| self.add_to(Some(parent), kind, feature)),
            // An exon that names no transcript would pass for one, with a start of its own.
            None if is_part => Ok(()),
            id if kind == Kind::Other && (id.is_none() || feature.attribute("Parent").is_none()) => Ok(()),
            id => self.add_to(id.as_deref(), kind, feature),
        }
    }

    /// Adds a line to the node of this id.
    fn add_to(&mut self, id: Option<&str>, kind: Kind, feature: &Feature<'_>) -> Result<()> {
        // Published files have stray features with bad positions, and those of other types are not needed.
        let range =
            if kind == Kind::Other { feature.range().unwrap_or_default() } else { feature.range()? };
        let node = self.node(id, scope(kind, feature), feature);
        let element = &mut node.element;
        element.range = spanning(&element.range, &range);
        element.strand = element.strand.or(feature.strand);
        match kind {
            Kind::Exon => element.exons.push(range),
            Kind::Coding | Kind::Part => {
                if kind == Kind::Coding {
                    element.coding = spanning(&element.coding, &range);
                }
                node.coding_and_untranslated.push(range);
            }
            Kind::Gene | Kind::Transcript | Kind::Other => {
                node.kind = kind;
                node.describe(feature);
                return Ok(());
            }
        }
        node.has_parts = true;
        Ok(())
    }

    fn node(&mut self, id: Option<&str>, scope: Scope, feature: &Feature<'_>) -> &mut Node {
        let is_it = |node: &Node| {
            id.is_some()
                && node.id.as_deref() == id
                && node.element.chrom == feature.chrom
                && node.scope == scope
        };
        if !self.nodes.get(self.last).is_some_and(is_it) {
            let next = self.nodes.len();
            let key = id.map(|id| (feature.chrom.into(), id.into(), scope.clone()));
            self.last = key.map_or(next, |key| *self.indices.entry(key).or_insert(next));
            if self.last == next {
                let mut node = Node { id: id.map(Text::from), scope, ..Node::default() };
                node.element.chrom = feature.chrom.into();
                node.name_gene(feature);
                self.nodes.push(node);
            }
        }
        &mut self.nodes[self.last]
    }

    fn parent_of(&self, node: &Node) -> Option<usize> {
        let id = node.parent.clone().filter(|_| node.scope.is_some() || node.parent != node.id)?;
        self.indices.get(&(node.element.chrom.clone(), id, None)).copied()
    }

    /// The transcripts, and the genes that have none.
    pub fn finish(mut self) -> Vec<Element> {
        let parents: Vec<_> = self.nodes.iter().map(|node| self.parent_of(node)).collect();
        let mut has_transcripts = vec![false; self.nodes.len()];
        let mut kept = Vec::new();
        for (index, (node, parent)) in self.nodes.iter().zip(&parents).enumerate() {
            // A mature microRNA is cut from its parent, and is no start of transcription.
            let is_product = parent.is_some_and(|parent| self.nodes[parent].kind == Kind::Transcript);
            if (node.has_parts || node.kind != Kind::Other) && !is_product {
                kept.push(index);
                parent.iter().for_each(|&parent| has_transcripts[parent] = true);
            }
        }
        kept.retain(|&index| !has_transcripts[index]);
        // Some gene finders head each gene with lines that have no attributes to speak of.
        let is_named =
            |&index: &usize| self.nodes[index].id.is_some() || self.nodes[index].element.name.is_some();
        if kept.iter().any(is_named) {
            kept.retain(is_named);
        }
        kept.into_iter().map(|index| self.transcript(index, parents[index])).collect()
    }

    fn transcript(&mut self, index: usize, parent: Option<usize>) -> Element {
        let (node, gene) = (&self.nodes[index], parent.map(|parent| &self.nodes[parent]));
        let ids = [
            gene.and_then(|gene| gene.element.gene_id.as_ref()),
            node.element.gene_id.as_ref(),
            node.parent.as_ref(),
        ];
        let gene_id = ids.into_iter().flatten().next().or(node.id.as_ref()).cloned();
        let own_name = node.element.name.clone().filter(|_| node.parent.is_none());
        let name = gene.and_then(Node::name).or(node.gene_name.clone()).or(own_name).or(gene_id.clone());
        let node = &mut self.nodes[index];
        let parts = if node.element.exons.is_empty() {
            &mut node.coding_and_untranslated
        } else {
            &mut node.element.exons
        };
        let exons = merged(std::mem::take(parts));
        Element { name, gene_id, exons, ..std::mem::take(&mut node.element) }
    }
}

impl Node {
    /// Takes what any of its lines may say of its gene.
    fn name_gene(&mut self, feature: &Feature<'_>) {
        let text = |keys| attribute(feature, keys).map(Text::from);
        self.gene_name = text(&["gene_name", "gene"]).or(self.gene_name.take());
        self.element.gene_id = text(&["gene_id"]).or(self.element.gene_id.take());
        if feature.is_gtf() {
            self.parent.clone_from(&self.element.gene_id);
        }
    }

    /// Takes what its own line says.
    fn describe(&mut self, feature: &Feature<'_>) {
        self.name_gene(feature);
        if !feature.is_gtf() {
            self.element.name = attribute(feature, &["Name"]).map(Text::from);
            self.parent =
                attribute(feature, &["Parent"]).and_then(|all| all.split(',').next().map(Text::from));
        }
    }

    fn name(&self) -> Option<Text> {
        self.gene_name.clone().or(self.element.name.clone())
    }
}
