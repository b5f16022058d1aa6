//! A model's weights or support vectors as a standalone SVG.

use crate::experiment::Run;
use crate::report::charts::model::ModelRenderer;
use crate::report::drawing::svg::{
    CONTENT_TOP, Color, MARGIN, draw_color_legend, draw_text, render_document,
};

const DOCUMENT_WIDTH: f64 = 720.0;
/// The gap between cards, and between the pictures of one card, in pixels.
const CARD_GAP: f64 = 22.0;
const PICTURE_GAP: f64 = 3.0;
const CAPTION_HEIGHT: f64 = 20.0;

pub(super) fn render_svg(run: &Run, subtitle: &str) -> String {
    let cards = ModelRenderer::new(run).draw_model();
    let (title, legend): (_, &[_]) = match (run.support_vectors, run.classes.len()) {
        (Some(_), _) => ("The support vectors with the largest coefficients", &[]),
        (None, 2) => (
            "Weights",
            &[(Color::RED, "favours the first class"), (Color::BLUE, "favours the second")],
        ),
        (None, _) => {
            ("Weights", &[(Color::BLUE, "raises the class's score"), (Color::RED, "lowers it")])
        }
    };
    let picture_count = cards.first().map_or(1, |card| card.pictures.len());
    let column_count = (if picture_count > 1 { 3 } else { 5 }).min(cards.len()).max(3);
    let card_width = (DOCUMENT_WIDTH - 2.0 * MARGIN + CARD_GAP) / column_count as f64 - CARD_GAP;
    let slot_width = (card_width + PICTURE_GAP) / picture_count as f64 - PICTURE_GAP;
    let image_size = run.source.image_size;
    let zoom = slot_width / image_size.width.max(image_size.height) as f64;
    let [width, height] = [image_size.width, image_size.height].map(|side| side as f64 * zoom);
    let row_height = height + CAPTION_HEIGHT + CARD_GAP / 2.0;
    let top = CONTENT_TOP + if legend.is_empty() { 0.0 } else { 26.0 };

    let mut body = draw_color_legend(legend);
    for (index, card) in cards.iter().enumerate() {
        let centre =
            MARGIN + (index % column_count) as f64 * (card_width + CARD_GAP) + card_width / 2.0;
        let y = top + (index / column_count) as f64 * row_height;
        let left = centre - (picture_count as f64 * (width + PICTURE_GAP) - PICTURE_GAP) / 2.0;
        for (position, picture) in (0..).map(f64::from).zip(&card.pictures) {
            body += &picture.to_svg([left + position * (width + PICTURE_GAP), y], [width, height]);
        }
        let attributes = format!(
            r#"class="caption" x="{centre:.1}" y="{:.1}" text-anchor="middle" fill="{}""#,
            y + height + 16.0,
            Color::BLACK
        );
        body += &draw_text(&attributes, card.label.unwrap_or("both classes"), card_width);
    }
    let bottom = top + cards.len().div_ceil(column_count) as f64 * row_height;
    render_document(title, subtitle, [DOCUMENT_WIDTH, bottom], &body)
}
