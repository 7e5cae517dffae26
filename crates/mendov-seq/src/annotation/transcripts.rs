//! Putting transcripts together from the lines of GTF or GFF3, which may come in any order.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use mendov_io::{Result, Text};

use super::{Element, merged, spanning};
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
    /// The gene's name, where a line of this node gives it.
    gene_name: Option<Text>,
    parent: Option<Text>,
    /// GFF3 may give these and no exons.
    coding_and_untranslated: Vec<Range<usize>>,
    has_parts: bool,
}

#[derive(Default)]
pub(super) struct Assembler {
    nodes: Vec<Node>,
    /// By record and id. One id may stand on both X and Y.
    indices: HashMap<(Text, Text), usize>,
    /// The node of the last line, which is that of most lines.
    last: usize,
}

fn attribute<'a>(feature: &Feature<'a>, keys: &[&str]) -> Option<Cow<'a, str>> {
    keys.iter().find_map(|key| feature.attribute(key).filter(|value| !value.is_empty()))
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
            Some(id) if is_gtf => self.add_to(Some(&self.unique_id(id, feature)), kind, feature),
            id => self.add_to(id.as_deref(), kind, feature),
        }
    }

    /// In GTF, transcripts of different genes may have one id. The later ones get their gene's added to it.
    fn unique_id<'a>(&self, id: Cow<'a, str>, feature: &Feature<'_>) -> Cow<'a, str> {
        let known =
            self.index_of(&id, feature.chrom).and_then(|index| self.nodes[index].element.gene_id.as_ref());
        match (known, attribute(feature, &["gene_id"])) {
            (Some(known), Some(own)) if *known != own => format!("{id}\t{own}").into(),
            _ => id,
        }
    }

    fn index_of(&self, id: &str, chrom: &str) -> Option<usize> {
        let is_it = |node: &Node| node.id.as_deref() == Some(id) && node.element.chrom == chrom;
        let last = self.nodes.get(self.last).is_some_and(is_it).then_some(self.last);
        last.or_else(|| self.indices.get(&(chrom.into(), id.into())).copied())
    }

    /// Adds a line to the node of this id.
    fn add_to(&mut self, id: Option<&str>, kind: Kind, feature: &Feature<'_>) -> Result<()> {
        // Published files have stray features with bad positions, and those of other types are not needed.
        let range =
            if kind == Kind::Other { feature.range().unwrap_or_default() } else { feature.range()? };
        let node = self.node(id, feature);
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

    fn node(&mut self, id: Option<&str>, feature: &Feature<'_>) -> &mut Node {
        self.last = id.and_then(|id| self.index_of(id, feature.chrom)).unwrap_or(self.nodes.len());
        if self.last == self.nodes.len() {
            let mut node = Node { id: id.map(Text::from), ..Node::default() };
            node.element.chrom = feature.chrom.into();
            node.name_gene(feature);
            self.nodes.push(node);
            self.indices.extend(id.map(|id| ((feature.chrom.into(), id.into()), self.last)));
        }
        &mut self.nodes[self.last]
    }

    fn parent_of(&self, node: &Node) -> Option<usize> {
        let id = node.parent.clone().filter(|_| node.parent != node.id)?;
        self.indices.get(&(node.element.chrom.clone(), id)).copied()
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
