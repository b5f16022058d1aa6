//! The frame and the components that all pages share.

use minijinja::{Environment, UndefinedBehavior, Value, context};

use crate::Config;
use crate::experiment::{Exhibit, SourceSummary};
use crate::report::drawing::picture::Picture;
use crate::report::summary::SummaryTable;
use crate::text::for_terminal;

/// A name that ends in `.html` makes minijinja escape every value.
const TEMPLATES: [(&str, &str); 7] = [
    ("style.css", include_str!("templates/style.css")),
    ("parts.html", include_str!("templates/parts.html")),
    ("page.html", include_str!("templates/page.html")),
    ("audit.html", include_str!("templates/audit.html")),
    ("run.html", include_str!("templates/run.html")),
    ("compare.html", include_str!("templates/compare.html")),
    ("tune.html", include_str!("templates/tune.html")),
];

pub(super) struct Page<'a> {
    pub(super) source: &'a SourceSummary,
    pub(super) config: &'a Config,
    pub(super) command: &'a str,
    /// The headline figures: a name, a value and a remark.
    pub(super) tiles: Vec<[String; 3]>,
    /// What was done: a heading and its text.
    pub(super) fields: Vec<(&'static str, String)>,
}

impl Page<'_> {
    pub(super) fn render_template(self, template: &str, sections: Value) -> String {
        let fields = self.fields.into_iter().map(|(heading, text)| context! { heading, text });
        let values = context! {
            source => &self.source.name,
            notes => Value::from_iter(&self.source.notes),
            config => split_toml_tables(&self.config.to_toml()),
            aspect => self.source.image_size.width as f64 / self.source.image_size.height as f64,
            command => self.command,
            tiles => Value::from_iter(self.tiles.into_iter().map(Value::from_iter)),
            fields => Value::from_iter(fields),
            version => env!("CARGO_PKG_VERSION"),
            ..sections
        };
        render_values(template, values).expect("the templates match their values")
    }
}

fn render_values(template: &str, values: Value) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // Control characters are not valid in a page, and some reorder the text around them.
    environment.set_formatter(|output, state, value| {
        let text = value.as_str().filter(|_| !value.is_safe()).map(for_terminal).map(Value::from);
        minijinja::escape_formatter(output, state, text.as_ref().unwrap_or(value))
    });
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    environment.get_template(template)?.render(values)
}

/// The lines of each table.
pub(super) fn split_toml_tables(toml: &str) -> Value {
    toml.split("\n\n").map(|table| Value::from_iter(table.lines())).collect()
}

/// A table of numbers, except for the column indices in `text_columns`.
pub(super) fn build_table(
    header: &[&str],
    text_columns: &[usize],
    rows: Vec<Vec<String>>,
) -> Value {
    context! {
        header => Value::from_iter(header.iter().copied()),
        text_columns => Value::from_iter(text_columns.iter().copied()),
        rows => Value::from_iter(rows.into_iter().map(Value::from_iter)),
    }
}

pub(super) fn build_summary_table(table: SummaryTable) -> Value {
    build_table(&table.header, &table.text_columns, table.rows)
}

/// An image with its labels and its file or row.
pub(super) fn build_card(exhibit: &Exhibit) -> Value {
    // A caption has room for the end of a path only. Its tooltip has all of it.
    let short_source = match exhibit.source.rsplit_once('#') {
        Some((_, row)) if row.parse::<usize>().is_ok() => format!("row {row}"),
        _ => exhibit.source.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
    };
    context! {
        picture => Picture::from_pixels(exhibit.image.view()),
        label => exhibit.label.as_str(),
        predicted => exhibit.predicted.as_str(),
        source => &exhibit.source,
        short_source,
    }
}
