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

    /// Whether it is part of a transcript.
    fn is_part(self) -> bool {
        matches!(self, Self::Exon | Self::Coding | Self::Part)
    }
}

/// A gene or a transcript, as far as its lines have come.
#[derive(Default)]
struct Node {
    element: Element,
    kind: Kind,
    id: Option<Text>,
    /// The gene's name, where a line of this node gives it.
    gene_name: Option<Text>,
    parent: Option<Text>,
    /// GFF3 may give these and no exons.
    coding_and_untranslated: Vec<Range<usize>>,
    has_parts: bool,
}

/// What tells a node from all others. One id may stand on both X and Y.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    chrom: Text,
    id: Text,
    scope: Scope,
}

/// Where an id is unique.
#[derive(PartialEq, Eq, Hash)]
enum Scope {
    /// Any id of GFF3, and a gene's in GTF.
    Record,
    /// In GTF, a transcript may have the id of a gene.
    Transcripts,
    /// It may also have the id of an earlier transcript, of another gene or on the other strand.
    Gene(Option<Text>, Option<Strand>),
}

#[derive(Default)]
pub(super) struct Assembler {
    nodes: Vec<Node>,
    indices: HashMap<Key, usize>,
}

fn attribute<'a>(feature: &Feature<'a>, keys: &[&str]) -> Option<Cow<'a, str>> {
    keys.iter().find_map(|key| feature.attribute(key).filter(|value| !value.is_empty()))
}

fn contradict<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a != b)
}

impl Key {
    fn new(chrom: &str, id: &str, scope: Scope) -> Self {
        Self { chrom: chrom.into(), id: id.into(), scope }
    }
}

impl Assembler {
    pub fn add(&mut self, feature: &Feature<'_>) -> Result<()> {
        let kind = Kind::of(feature.kind);
        if feature.is_gtf() { self.add_gtf(kind, feature) } else { self.add_gff3(kind, feature) }
    }

    fn add_gtf(&mut self, kind: Kind, feature: &Feature<'_>) -> Result<()> {
        if kind == Kind::Other {
            return Ok(());
        }
        let gene = attribute(feature, &["gene_id"]);
        let Some(id) = attribute(feature, &["transcript_id"]).filter(|_| kind != Kind::Gene) else {
            return self.add_to(gene.map(|id| Key::new(feature.chrom, &id, Scope::Record)), kind, feature);
        };
        let mut key = Key::new(feature.chrom, &id, Scope::Transcripts);
        if let Some(first) = self.indices.get(&key).map(|&index| &self.nodes[index].element)
            && (contradict(first.gene_id.as_deref(), gene.as_deref())
                || contradict(first.strand, feature.strand))
        {
            key.scope = Scope::Gene(gene.map(Text::from), feature.strand);
        }
        self.add_to(Some(key), kind, feature)
    }

    fn add_gff3(&mut self, kind: Kind, feature: &Feature<'_>) -> Result<()> {
        let key = |id: &str| Key::new(feature.chrom, id, Scope::Record);
        if kind.is_part() {
            let parents = attribute(feature, &["Parent", "transcript_id", "ID"]).unwrap_or_default();
            let mut parents = parents.split(',').filter(|id| !id.is_empty());
            return parents.try_for_each(|parent| self.add_to(Some(key(parent)), kind, feature));
        }
        let id = attribute(feature, &["ID"]);
        if kind == Kind::Other && (id.is_none() || feature.attribute("Parent").is_none()) {
            return Ok(());
        }
        self.add_to(id.as_deref().map(key), kind, feature)
    }

    /// Adds a line to the node of this key, or to one of its own.
    fn add_to(&mut self, key: Option<Key>, kind: Kind, feature: &Feature<'_>) -> Result<()> {
        // An exon that names no transcript would pass for one, with a start of its own.
        if key.is_none() && kind.is_part() {
            return Ok(());
        }
        // Published files have stray features with bad positions, and those of other types are not needed.
        let range =
            if kind == Kind::Other { feature.range().unwrap_or_default() } else { feature.range()? };
        let node = self.node(key, feature);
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

    fn node(&mut self, key: Option<Key>, feature: &Feature<'_>) -> &mut Node {
        let (id, next) = (key.as_ref().map(|key| key.id.clone()), self.nodes.len());
        let index = key.map_or(next, |key| *self.indices.entry(key).or_insert(next));
        if index == next {
            let mut node = Node { id, ..Node::default() };
            node.element.chrom = feature.chrom.into();
            node.name_gene(feature);
            self.nodes.push(node);
        }
        &mut self.nodes[index]
    }

    fn parent_of(&self, index: usize) -> Option<usize> {
        let node = &self.nodes[index];
        let key = Key::new(&node.element.chrom, node.parent.as_ref()?, Scope::Record);
        self.indices.get(&key).copied().filter(|&parent| parent != index)
    }

    /// The transcripts, and the genes that have none.
    pub fn finish(mut self) -> Vec<Element> {
        let parents: Vec<_> = (0..self.nodes.len()).map(|index| self.parent_of(index)).collect();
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
