//! SVG text, colours and standalone documents. Styles are presentation attributes, because many
//! editors and LaTeX converters ignore style sheets.

use minijinja::HtmlEscape;

use crate::text::for_terminal;

/// The size of labels, in pixels.
pub(crate) const FONT_SIZE: f64 = 13.0;
/// The blank border of a standalone document, in pixels.
pub(crate) const MARGIN: f64 = 16.0;
/// The y coordinate at which a document's content starts, below its title and subtitle.
pub(crate) const CONTENT_TOP: f64 = 66.0;
const TITLE_FONT_SIZE: f64 = 16.0;

/// A colour and its CSS class. `style.css` has the same values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Color {
    pub(crate) name: &'static str,
    pub(crate) rgb: [u8; 3],
}

impl Color {
    pub(crate) const BLUE: Self = Self { name: "blue", rgb: [30, 94, 204] };
    pub(crate) const RED: Self = Self { name: "red", rgb: [208, 48, 40] };
    pub(crate) const ORANGE: Self = Self { name: "orange", rgb: [226, 122, 0] };
    pub(crate) const GREY: Self = Self { name: "grey", rgb: [95, 104, 118] };
    pub(crate) const LIGHT_GREY: Self = Self { name: "light-grey", rgb: [160, 168, 181] };
    pub(crate) const BLACK: Self = Self { name: "black", rgb: [28, 33, 44] };
    pub(crate) const WHITE: Self = Self { name: "white", rgb: [255; 3] };
    /// The colours of a chart's series, in order.
    pub(crate) const SERIES: [Self; 8] = [
        Self::ORANGE,
        Self::BLUE,
        Self { name: "green", rgb: [0, 140, 104] },
        Self { name: "purple", rgb: [170, 68, 170] },
        Self { name: "cyan", rgb: [64, 176, 226] },
        Self::RED,
        Self { name: "brown", rgb: [128, 92, 40] },
        Self::GREY,
    ];

    /// Red at −1, through white, to blue at 1.
    pub(crate) fn from_signed_value(value: f64) -> Self {
        let color = if value > 0.0 { Self::BLUE } else { Self::RED };
        let weight = value.abs().min(1.0);
        let rgb = color.rgb.map(|channel| (255.0 + weight * (f64::from(channel) - 255.0)) as u8);
        Self { rgb, ..color }
    }
}

impl std::fmt::Display for Color {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [red, green, blue] = self.rgb;
        write!(formatter, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// `text` as XML character data or an attribute value.
pub(crate) fn escape_text(text: &str) -> String {
    // XML forbids control characters and these two noncharacters, even as references.
    HtmlEscape(&for_terminal(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).to_string()
}

/// The width of `text` at [`FONT_SIZE`], in pixels. The viewer chooses the font, so this estimates
/// for a wide one.
pub(crate) fn estimate_text_width(text: &str) -> f64 {
    let estimate_ems = |character: char| match character {
        ' ' | '.' | ',' | ':' | ';' | '\'' | '/' | 'i' | 'j' | 'l' => 0.33,
        '(' | ')' | '-' | 'f' | 'r' | 't' => 0.41,
        'M' | 'W' | 'm' | 'w' | '%' | '@' | '\u{1100}'.. => 1.0,
        '0'..='9' | 'a'..='z' => 0.64,
        _ => 0.8,
    };
    FONT_SIZE * for_terminal(text).chars().map(estimate_ems).sum::<f64>()
}

/// `text`, with an ellipsis in its middle if it is wider than `max_width`. Paths and settings
/// differ at both ends.
pub(crate) fn truncate_to_width(text: &str, max_width: f64) -> String {
    if estimate_text_width(text) <= max_width {
        return text.to_owned();
    }
    let characters = Vec::from_iter(text.chars());
    let keep_ends = |count: usize| {
        let (head, tail) = (&characters[..count], &characters[characters.len() - count..]);
        String::from_iter(head.iter().chain(&['…']).chain(tail))
    };
    let candidates = (1..characters.len() / 2).map(keep_ends);
    let longest = candidates.take_while(|text| estimate_text_width(text) <= max_width).last();
    longest.unwrap_or_else(|| "…".to_owned())
}

/// A `<text>` element. Text wider than `max_width` is truncated, and its tooltip has all of it.
pub(crate) fn draw_text(attributes: &str, text: &str, max_width: f64) -> String {
    let truncated = truncate_to_width(text, max_width);
    let tooltip = (truncated != text).then(|| format!("<title>{}</title>", escape_text(text)));
    format!(
        "<text {attributes}>{}{}</text>\n",
        escape_text(&truncated),
        tooltip.unwrap_or_default()
    )
}

/// A standalone SVG file. `body` must start at [`CONTENT_TOP`].
pub(crate) fn render_document(
    title: &str,
    subtitle: &str,
    [width, height]: [f64; 2],
    body: &str,
) -> String {
    let text_width = width - 2.0 * MARGIN;
    let title_attributes = format!(
        r#"class="title" x="{MARGIN}" y="28" font-size="{TITLE_FONT_SIZE}" font-weight="bold" fill="{}""#,
        Color::BLACK
    );
    // Bold text is about a seventh wider.
    let heading =
        draw_text(&title_attributes, title, text_width * FONT_SIZE / TITLE_FONT_SIZE / 1.15)
            + &draw_text(&format!(r#"class="subtitle" x="{MARGIN}" y="48""#), subtitle, text_width);
    format!(
        r##"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" fill="{}">
<title>{}</title>
<rect width="{width:.0}" height="{height:.0}" fill="#fff"/>
{heading}{body}</svg>
"##,
        Color::GREY,
        escape_text(title)
    )
}

/// A line of coloured squares with their meanings, at [`CONTENT_TOP`].
pub(crate) fn draw_color_legend(entries: &[(Color, &str)]) -> String {
    let (mut svg, mut x) = (String::new(), MARGIN);
    for (color, label) in entries {
        let text = draw_text(r#"x="18" y="11""#, label, f64::INFINITY);
        svg += &format!(
            r#"<g class="legend" transform="translate({x:.0} {CONTENT_TOP})"><rect width="12" height="12" fill="{color}"/>{text}</g>"#
        );
        x += 30.0 + estimate_text_width(label);
    }
    svg
}
