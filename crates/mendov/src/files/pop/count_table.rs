//! Tables with a locus or population in each row, and a phenotype's counts in each column.

use mendov_io::{Error, Result, Row, excerpt, is_among, is_summary, parse_count, parse_number};
use mendov_popgen::calls::Table;
use mendov_popgen::counting::Dominance;

use super::cohort::{cell, listed};

/// One row's name, line and counts.
pub(super) struct Counted {
    pub name: String,
    pub line: u64,
    pub counts: Vec<(String, u64)>,
    /// People without a call.
    pub missing: u64,
}

/// Small enough that no sum overflows.
fn count(text: &str) -> Option<u64> {
    parse_count(text).filter(|&count| count <= u32::MAX.into())
}

/// The column that is a total, if `N` heads more of the `used` columns than any other phenotype.
fn total_among(table: &Table, headings: &[String], used: &[usize]) -> Result<Option<usize>> {
    let headed =
        |name: &str| used.iter().copied().filter(|&column| headings[column] == name).collect::<Vec<_>>();
    let (twins, others) =
        (headed("N"), used.iter().map(|&column| &*headings[column]).filter(|&name| name != "N"));
    if twins.len() <= others.map(|name| headed(name).len()).max().unwrap_or(1) {
        return Ok(None);
    }
    let is_sum = |&column: &usize| {
        table.rows.iter().all(|row| {
            let all: Option<u64> = used.iter().map(|&other| count(row.cell(other))).sum();
            all == count(row.cell(column)).map(|total| 2 * total)
        })
    };
    twins.into_iter().find(is_sum).map(Some).ok_or_else(|| {
        Error::new("N heads several columns, and none is the sum of all counts; name the one that is a total 'total'")
            .in_file(&table.name)
    })
}

/// The headings without the `.1` that pandas and R add to a repeated one, and with the blood group
/// `0` as `O`.
fn plain_headings(table: &Table, dominance: &Dominance) -> Vec<String> {
    let plain = |heading: &String| {
        let stem = heading
            .trim_end_matches(char::is_numeric)
            .strip_suffix('.')
            .map(|stem| stem.trim_end_matches('.'));
        let repeated = stem.filter(|stem| {
            table.headings.iter().any(|other| other == stem) && stem.starts_with(char::is_alphabetic)
        });
        dominance.spelling(repeated.unwrap_or(heading)).to_owned()
    };
    table.headings.iter().map(plain).collect()
}

fn is_label(heading: &str) -> bool {
    heading.is_empty() || is_among(heading, "id no nr")
}

/// Whether a name counts people without a call. `NA` is a genotype if the table `has` those of N and of A.
fn is_uncalled(name: &str, has: impl Fn(&str) -> bool) -> bool {
    let mut alleles = name.chars().filter(|&letter| letter != '/');
    is_among(name, "./. .|.")
        || (is_among(name, "na n/a nc")
            && !alleles.all(|a| has(&format!("{a}{a}")) || has(&format!("{a}/{a}"))))
}

fn is_derived(heading: &str) -> bool {
    ["percent", "%", "expect", "freq", "proportion", "share"]
        .iter()
        .any(|word| heading.to_lowercase().contains(word))
}

/// Equal headings add up, as those of males and females should. Blocks of another kind are refused.
fn check_blocks(table: &Table, headings: &[String], used: &[usize]) -> Result<()> {
    let is_repeated =
        |column: usize| !headings[column].is_empty() && headings[..column].contains(&headings[column]);
    if !used.iter().any(|&column| is_repeated(column)) {
        return Ok(());
    }
    // Unlike a title, the names of blocks have gaps between them.
    let block = table
        .above
        .iter()
        .filter(|row| row.cells().any(str::is_empty))
        .flat_map(|row| row.cells().skip(1))
        .find(|cell| is_derived(cell));
    let is_text = |column: usize| {
        table.rows.iter().any(|row| !row.cell(column).is_empty() && parse_number(row.cell(column)).is_none())
    };
    let problem = match (
        block,
        (0..headings.len()).find(|&column| is_repeated(column) && !used.contains(&column) && is_text(column)),
    ) {
        (Some(block), _) => format!(
            "the columns under '{}' would be added to the counts; remove them",
            excerpt(block.as_bytes())
        ),
        (_, Some(column)) => {
            format!(
                "'{}' heads two columns, as if tables stood side by side; put one below the other",
                excerpt(headings[column].as_bytes())
            )
        }
        _ => return Ok(()),
    };
    Err(Error::new(problem).in_file(&table.name))
}

/// A table with its phenotypes in the column `names`, and a column of counts for each population.
fn upright(table: &Table, names: usize, dominance: &Dominance) -> Result<Vec<Counted>> {
    let population = |column: usize| {
        let named =
            |row: &Row| Ok((dominance.spelling(row.cell(names)).to_owned(), people(table, row, column)?));
        let mut counts: Vec<(String, u64)> = table.rows.iter().map(named).collect::<Result<_>>()?;
        let has = |name: &str| table.rows.iter().any(|row| row.cell(names) == name);
        let missing = counts
            .extract_if(.., |count| is_uncalled(&count.0, has) || is_among(&count.0, "missing unknown"))
            .map(|count| count.1)
            .sum();
        Ok(Counted { name: cell(&table.headings[column]), line: table.rows[0].line, counts, missing })
    };
    let is_counted = |&column: &usize| {
        let heading = &table.headings[column];
        let has_counts = table.rows.iter().any(|row| count(row.cell(column)).is_some());
        column != names
            && has_counts
            && !is_label(heading)
            && !is_summary(heading)
            && (!is_derived(heading) || table.headings.len() == 2)
    };
    (0..table.headings.len()).filter(is_counted).map(population).collect()
}

fn people(table: &Table, row: &Row, column: usize) -> Result<u64> {
    count(row.cell(column)).ok_or_else(|| {
        let [heading, text] =
            [&table.headings[column], row.cell(column)].map(|text| excerpt(text.as_bytes()));
        let is_call = text.len() == 2 && text.chars().all(char::is_alphabetic) && text != "NA";
        let advice = if is_call {
            "; a table of people needs two columns a locus, such as rs1.a1 and rs1.a2"
        } else {
            ""
        };
        row.error(format_args!("column {heading} holds '{text}', which is no count of people{advice}"))
    })
}

/// Reads the `columns` asked for, or else all whose headings are phenotypes.
pub(super) fn read(
    table: &Table,
    columns: &[String],
    dominance: &Dominance,
    warnings: &mut Vec<String>,
) -> Result<Vec<Counted>> {
    let (headings, all) = (&plain_headings(table, dominance), 0..table.headings.len());
    let cells = |column: usize| table.rows.iter().map(move |row| row.cell(column));
    let is_whole = |column: usize| cells(column).all(|cell| count(cell).is_some());
    let is_shares = |column: usize| {
        let numbers = || cells(column).filter_map(parse_number).filter(|x| x.is_finite());
        numbers().any(|x| x.fract() != 0.0) && numbers().all(|x| x <= 1.0)
    };
    let is_label = |column: usize| is_label(&headings[column]);
    if let Some(name) = columns.iter().find(|name| !headings.contains(name)) {
        return Err(Error::new(format_args!("no column is named '{name}'")).in_file(&table.name));
    }
    // As the letters under PLINK's A1 and A2 are. Words under a genotype are an error instead.
    let is_text = |column: usize| {
        headings[column].matches(char::is_alphabetic).count() == 1
            && cells(column)
                .all(|cell| cell != "NA" && !cell.is_empty() && cell.chars().all(char::is_alphabetic))
    };
    let has = |name: &str| headings.iter().any(|heading| heading == name);
    let is_uncalled = |column: usize| is_uncalled(&headings[column], has);
    let guessed = || all.clone().filter(|_| columns.is_empty());
    let uncalled: Vec<_> = guessed().filter(|&column| is_uncalled(column)).collect();
    let mut used: Vec<_> = guessed()
        .filter(|&column| !(is_label(column) || is_shares(column) || is_text(column) || is_uncalled(column)))
        .collect();
    let is_allele = |n: &str| {
        let partners = used.iter().filter_map(|&column| {
            let name = headings[column].replace('/', "");
            name.strip_prefix(n).or(name.strip_suffix(n)).filter(|rest| rest.len() == 1).map(str::to_owned)
        });
        let partners: Vec<_> = partners.collect();
        let mut declared = dominance.recessive.iter().chain(dominance.series.iter().flatten());
        (!partners.is_empty() || declared.any(|name| name.eq_ignore_ascii_case(n)))
            && partners.iter().all(|partner| partner != n)
    };
    let is_total = |&column: &usize| {
        is_summary(&headings[column]) || (is_among(&headings[column], "n") && !is_allele(&headings[column]))
    };
    let mut totals: Vec<_> = guessed().filter(is_total).chain(uncalled.iter().copied()).collect();
    used.retain(|column| !totals.contains(column));
    let shown = dominance.alleles_in(&used.iter().map(|&column| &*headings[column]).collect::<Vec<_>>());
    let is_shown = |column: usize| shown.contains_key(&*headings[column]);
    let is_stray = |column: usize| {
        let name = &headings[column];
        name.chars().count() == 2
            && name.chars().all(char::is_alphabetic)
            && !is_shown(column)
            && is_whole(column)
    };
    if let Some(&column) = used.iter().find(|&&column| is_stray(column)) {
        return Err(Error::new(format_args!(
            "the alleles of column {} are in no other heading; spell them alike, or if it holds no genotype give it a longer name",
            headings[column]
        ))
        .in_file(&table.name));
    }
    used.retain(|&column| is_shown(column));
    used.extend(all.clone().filter(|&column| columns.contains(&headings[column])));
    let total = total_among(table, headings, &used)?;
    used.retain(|&column| Some(column) != total);
    totals.extend(total);
    // Headings such as M and F could be alleles, but then the genotypes would not be in a column.
    let has_genotype = |names: Vec<&str>| dominance.alleles_in(&names).values().any(|shown| shown.len() == 2);
    let is_upright = |&names: &usize| {
        ["genotype", "phenotype", "blood"].iter().any(|word| headings[names].to_lowercase().starts_with(word))
            && (used.len() < 2
                || !has_genotype(used.iter().map(|&column| &*headings[column]).collect())
                    && has_genotype(cells(names).collect()))
    };
    match all.clone().find(is_upright).map(|names| upright(table, names, dominance)).transpose()? {
        Some(populations) if !populations.is_empty() => return Ok(populations),
        _ if used.len() < 2 => {
            let problem = "found neither counts under headings such as AA, AB and BB, nor loci under pairs such as DRB.a1 and DRB.a2";
            return Err(Error::new(problem).in_file(&table.name));
        }
        _ => {}
    }
    check_blocks(table, headings, &used)?;
    let others = || all.clone().filter(|column| !used.contains(column) && !totals.contains(column));
    let label = others().next();
    let unused = others().filter(|&column| is_whole(column) && !is_label(column));
    let unused: Vec<_> = unused.map(|column| &*headings[column]).collect();
    if columns.is_empty() && !unused.is_empty() {
        warnings.push(format!("{} of whole numbers did not count as phenotypes", listed(&unused, "column")));
    }
    if !uncalled.is_empty() {
        let names: Vec<_> = uncalled.iter().map(|&column| &*headings[column]).collect();
        warnings.push(format!("{} counted as missing calls", listed(&names, "column")));
    }
    let counted = |(row, number): (&Row, usize)| {
        let named = |&column: &usize| Ok((headings[column].clone(), people(table, row, column)?));
        let name = label.map_or(number.to_string(), |column| cell(row.cell(column)));
        let missing = uncalled.iter().filter_map(|&column| count(row.cell(column))).sum();
        Ok(Counted { name, line: row.line, missing, counts: used.iter().map(named).collect::<Result<_>>()? })
    };
    table.rows.iter().zip(1..).map(counted).collect()
}
