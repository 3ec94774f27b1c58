//! The study as a person reads it.

use std::collections::BTreeSet;

use run_format::{Protocol, Status};

use super::{
    Figure, Line, Study, StudyView, Year,
    article::{self, Article, Published},
    best::Best,
    trend::Trend,
    variant_order,
};
use crate::{
    caveat::{self, marked},
    document::{Document, Table},
    formatting::{self, ABSENT, or_absent, section, table_of},
    report::Report,
};

const NOT_RUN: &str = "not run";
const REWRITTEN: &str = "rewritten";

/// The study's tables, with or without a column of the article's after each of ours.
struct Tables<'a> {
    study: &'a Study,
    with_article: bool,
}

impl Report {
    pub(in crate::report) fn add_study(&self, document: &mut Document, view: StudyView) {
        let tables = Tables { study: &self.study, with_article: view == StudyView::WithArticle };
        document.heading("The study's tables");
        match self.study.featured_year {
            Some(year) => {
                self.introduce_study(document, tables.with_article);
                document.charts(self.trend_chart());
                tables.add_to(document, year);
            }
            None => document.note(
                "They are empty: no row is a catalogued release running an unchanged module. \
                 Measure some, as with `bench --hosts all@all`.",
            ),
        }
        section(
            document,
            "Rows that stand apart",
            "These are hosts that have no year in the study, rewritten modules, or rows whose cell another row holds.",
            self.apart_table(),
        );
    }

    fn introduce_study(&self, document: &mut Document, with_article: bool) {
        document.note(
            "They hold the runtimes as their makers ship them. A cell gives a slowdown and the version that \
             ran. An incomplete row's mean is over its own cases, so do not set it beside the others.",
        );
        document.note(format!(
            "A cell without a figure says why. \"{NOT_RUN}\" is a release or variant that these runs do not \
             hold, \"{REWRITTEN}\" ran only a rewritten module and stands apart, and \"{ABSENT}\" is a release \
             that the study does not have. Any other status has its reason below the tables."
        ));
        document.list(caveat::legend(self.rows.iter().flat_map(|row| &row.marks)));
        if !self.subset.is_empty() {
            document.note(format!("They are over a subset of the cases ({}).", self.subset.join("; ")));
        }
        if self.protocol == Protocol::Article {
            document.note(
                "The article's protocol gives no intervals, so no difference in them is shown to be real.",
            );
        }
        if with_article {
            let Article { credit, caveats, .. } = Article::beside(self);
            document.note(format!("Figures headed \"Article\" are not ours, but those of {credit}."));
            document.list(caveats.into_iter().map(str::to_owned));
        }
    }

    fn apart_table(&self) -> Option<Table> {
        let rows = self.rows_by_rank().into_iter().filter(|row| self.study.apart.contains(&row.id));
        let lines = rows.map(|row| {
            vec![
                row.label(),
                cell(row.overall.slowdown.map(formatting::ratio), row.status, &[&row.version]),
                or_absent(row.overall.ci, formatting::interval),
                formatting::rewrites(&row.rewrites),
            ]
        });
        table_of(["Row", "Slowdown", "95% interval", "Rewrites"], lines)
    }
}

impl Tables<'_> {
    fn add_to(&self, document: &mut Document, year: Year) {
        section(
            document,
            "Baseline by year",
            "The change is the last release's time over the first's, on the cases that all have. \
             A trend is mixed if it is faster over one stretch and slower over another.",
            self.baseline(),
        );
        section(
            document,
            "Best supported variant by year",
            "A variant is named by its last feature. Variants joined by = are one module, and the figure \
             is that of the first. An incomplete variant counts only where none is complete.",
            self.best_by_year(),
        );
        section(
            document,
            &format!("Ranking of the {year} releases"),
            "Each runs its best supported variant. Where intervals overlap, the order may be chance.",
            self.ranking(year),
        );
        section(
            document,
            &format!("The {year} releases by variant"),
            "Lower is faster.",
            self.variants(year),
        );
        section(
            document,
            "What did not run in the study",
            "A failed case is left out of its row's mean.",
            self.failures(),
        );
        section(
            document,
            "What did not run in the article",
            "These are the article's failures, for the same runtimes and years.",
            self.with_article.then(|| self.article_failures()).flatten(),
        );
    }

    fn baseline(&self) -> Option<Table> {
        let mut header = self.header_by_year();
        header.extend(["Trend", "Change", "Interval", "Common cases"].map(String::from));
        let lines = self.study.hosts.iter().filter(|line| !line.baseline.is_empty()).map(|line| {
            let mut cells = self.cells_by_year(
                line,
                Some(article::BASELINE),
                |year| line.baseline.iter().find(|figure| figure.year == year).map(Figure::cell),
                |year| {
                    article::figure(&line.runtime, year, article::BASELINE)
                        .map(|published| published.cell(""))
                },
            );
            cells.extend(line.trend.as_ref().map_or([ABSENT; 4].map(String::from), Trend::cells));
            cells
        });
        table_of(header, lines)
    }

    fn best_by_year(&self) -> Option<Table> {
        let lines = self.study.hosts.iter().map(|line| {
            self.cells_by_year(
                line,
                None,
                |year| line.best_of(year).map(|best| best.figure.cell_with(&best.variants(last_feature))),
                |year| article_best(line, year),
            )
        });
        table_of(self.header_by_year(), lines)
    }

    fn ranking(&self, year: Year) -> Option<Table> {
        let mut ranked: Vec<(&Line, &Best)> =
            self.study.hosts.iter().filter_map(|line| Some((line, line.best_of(year)?))).collect();
        ranked.sort_by_key(|(_, best)| (best.rank.is_none(), best.rank, best.figure.status));
        let lines = ranked.into_iter().map(|(line, best)| {
            let Best { figure, rank, close_to, .. } = best;
            let if_ranked = |text: Option<String>| or_absent(rank.and(text), |text| text);
            let mut cells = vec![
                or_absent(*rank, |rank| rank.to_string()),
                marked(&line.host, &figure.caveats),
                figure.version.clone(),
                if_ranked(Some(best.variants(|variant| variant))),
                if_ranked(figure.overall.slowdown.map(formatting::ratio)),
                if_ranked(figure.overall.ci.map(formatting::interval)),
                if_ranked((!close_to.is_empty()).then(|| formatting::list(close_to))),
                formatting::name(figure.status),
            ];
            cells.extend(self.with_article.then(|| or_absent(article_best(line, year), |cell| cell)));
            cells
        });
        let header =
            ["Rank", "Host", "Version", "Variant", "Slowdown", "95% interval", "Not shown to beat", "Status"];
        table_of(header.into_iter().chain(self.with_article.then_some("Article")), lines)
    }

    fn variants(&self, year: Year) -> Option<Table> {
        let figures = self.study.hosts.iter().flat_map(|line| &line.variants);
        let variants: BTreeSet<_> = figures.map(|figure| variant_order(&figure.variant)).collect();
        let mut header = vec!["Host".to_owned()];
        for (_, variant) in &variants {
            header.push((*variant).to_owned());
            header.extend(self.with_article.then(|| format!("Article {}", last_feature(variant))));
        }
        let lines = self.study.hosts.iter().filter(|line| !line.variants.is_empty()).map(|line| {
            let mut cells = vec![line.host.clone()];
            for &(_, variant) in &variants {
                let figure = line.variants.iter().find(|figure| figure.variant == variant);
                cells.push(figure.map_or_else(|| self.why_empty(line, year, Some(variant)), Figure::cell));
                let published = article::figure(&line.runtime, year, variant);
                cells.extend(self.with_article.then(|| or_absent(published, |published| published.cell(""))));
            }
            cells
        });
        table_of(header, lines)
    }

    fn failures(&self) -> Option<Table> {
        let failures = self.study.failures.iter().map(|figure| {
            // A row's reason names only the first few of its failed cases.
            let detail = match figure.status {
                Status::Incomplete if !figure.failed_cases.is_empty() => {
                    formatting::list(&figure.failed_cases)
                }
                _ => formatting::exact(figure.reason.as_ref()),
            };
            ((formatting::name(figure.status), detail), &figure.row)
        });
        let lines = formatting::grouped(failures).into_iter();
        table_of(
            ["Rows", "Status", "Failed cases, or the reason"],
            lines.map(|((status, detail), rows)| vec![formatting::list(rows), status, detail]),
        )
    }

    fn article_failures(&self) -> Option<Table> {
        let releases: BTreeSet<(&String, Year)> = (self.study.hosts.iter())
            .flat_map(|line| line.best.iter().map(|best| (&line.runtime, best.figure.year)))
            .collect();
        let published = releases.into_iter().flat_map(|(runtime, year)| article::release(runtime, year));
        let lines = published.filter(|published| published.status != Status::Ok).map(|published| {
            let Published { runtime, version, variant, status, failed_cases, .. } = published;
            vec![
                format!("{runtime} {version}"),
                variant.clone(),
                formatting::name(status),
                formatting::list(failed_cases),
            ]
        });
        table_of(["Article's release", "Variant", "Status", "Failed cases"], lines)
    }

    fn header_by_year(&self) -> Vec<String> {
        let mut header = vec!["Host".to_owned()];
        for &year in &self.study.years {
            header.push(year.to_string());
            header.extend(self.has_article_column(year).then(|| format!("Article {year}")));
        }
        header
    }

    fn cells_by_year(
        &self,
        line: &Line,
        variant: Option<&str>,
        ours: impl Fn(Year) -> Option<String>,
        published: impl Fn(Year) -> Option<String>,
    ) -> Vec<String> {
        let mut cells = vec![line.host.clone()];
        for &year in &self.study.years {
            cells.push(ours(year).unwrap_or_else(|| self.why_empty(line, year, variant)));
            cells.extend(self.has_article_column(year).then(|| or_absent(published(year), |cell| cell)));
        }
        cells
    }

    /// What a cell says if no row holds it. A `variant` of `None` is any variant.
    fn why_empty(&self, line: &Line, year: Year, variant: Option<&str>) -> String {
        let is_rewritten = self.study.rewritten.iter().any(|(host, its_year, its_variant)| {
            (host, *its_year) == (&line.host, year) && variant.is_none_or(|variant| variant == its_variant)
        });
        let exists = line.best_of(year).is_some() || article::release(&line.runtime, year).next().is_some();
        match (is_rewritten, exists) {
            (true, _) => REWRITTEN,
            (false, true) => NOT_RUN,
            (false, false) => ABSENT,
        }
        .to_owned()
    }

    fn has_article_column(&self, year: Year) -> bool {
        self.with_article && year != Year::Newest
    }
}

impl Line {
    fn best_of(&self, year: Year) -> Option<&Best> {
        self.best.iter().find(|best| best.figure.year == year)
    }
}

impl Best {
    fn variants(&self, name: fn(&str) -> &str) -> String {
        let variants = [&self.figure.variant].into_iter().chain(&self.same_module);
        variants.map(|variant| name(variant)).collect::<Vec<_>>().join(" = ")
    }
}

impl Figure {
    fn cell(&self) -> String {
        self.cell_with("")
    }

    fn cell_with(&self, variant: &str) -> String {
        let slowdown =
            self.overall.slowdown.map(|slowdown| marked(&formatting::ratio(slowdown), &self.caveats));
        cell(slowdown, self.status, &[&self.version, variant])
    }
}

impl Published {
    /// With the two decimals that the article gives.
    fn cell(&self, variant: &str) -> String {
        cell(self.slowdown.map(|slowdown| format!("{slowdown:.2}")), self.status, &[&self.version, variant])
    }
}

impl Trend {
    fn cells(&self) -> [String; 4] {
        let overall = &self.overall;
        [
            format!("{} ({} to {})", formatting::name(self.verdict), overall.from, overall.to),
            or_absent(overall.change.ratio, formatting::ratio),
            or_absent(overall.change.ci, formatting::interval),
            self.cases.to_string(),
        ]
    }
}

fn article_best(line: &Line, year: Year) -> Option<String> {
    article::best(&line.runtime, year).map(|published| published.cell(last_feature(&published.variant)))
}

/// `2.410 (46.0.1)`, `8.600 (22.3.0, incomplete)` or `unsupported (1.12.0)`.
fn cell(slowdown: Option<String>, status: Status, details: &[&str]) -> String {
    let mark = (slowdown.is_some() && status != Status::Ok).then(|| formatting::name(status));
    let details =
        formatting::list(details.iter().copied().chain(mark.as_deref()).filter(|text| !text.is_empty()));
    let lead = slowdown.unwrap_or_else(|| formatting::name(status));
    if details.is_empty() { lead } else { format!("{lead} ({details})") }
}

fn last_feature(variant: &str) -> &str {
    variant.rsplit_once('+').map_or(variant, |(_, feature)| feature)
}
