//! What each page holds: text, a scan with or without recognised text, or text that cannot be decoded.

use pdf_inspector::types::ItemType;
use pdf_inspector::{PdfError, TextItem};

/// In points. An image with a shorter side is a logo or a figure, not a scan of the page.
const SCAN_SIDE_MIN: f32 = 300.0;
/// A scanner may stamp a few words on each page.
const STAMP_CHARS_MAX: usize = 40;
/// In points. A region that covers any page.
const WHOLE_PAGE: [f32; 4] = [-20_000.0, -20_000.0, 20_000.0, 20_000.0];

#[derive(Default)]
pub struct Page {
    pub items: Vec<TextItem>,
    /// The invisible text that OCR laid over a scan.
    pub recognised: String,
    pub is_scan: bool,
    pub is_garbled: bool,
}

pub fn read(bytes: &[u8], count: u32) -> Result<Vec<Page>, PdfError> {
    let mut pages: Vec<Page> = (0..count).map(|_| Page::default()).collect();
    for item in pdf_inspector::extract_text_with_positions_mem(bytes)? {
        let Some(page) = pages.get_mut((item.page as usize).wrapping_sub(1)) else { continue };
        match item.item_type {
            ItemType::Text | ItemType::FormField => page.items.push(item),
            ItemType::Image => page.is_scan |= item.width.min(item.height) >= SCAN_SIDE_MIN,
            ItemType::Link(_) => {}
        }
    }
    for page in &mut pages {
        let letters = page.items.iter().flat_map(|item| item.text.chars()).filter(|letter| !letter.is_whitespace());
        let letter_count = letters.clone().count();
        page.is_scan &= letter_count <= STAMP_CHARS_MAX;
        page.is_garbled = letters.filter(|letter| is_undecoded(*letter)).count() * 2 > letter_count;
        if page.is_garbled {
            page.items.clear();
        }
    }
    add_recognised(bytes, &mut pages)?;
    Ok(pages)
}

/// A font without a map to Unicode gives control, private-use or replacement characters.
fn is_undecoded(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{fffd}')
}

/// The library gives invisible text only by region, and without its positions.
fn add_recognised(bytes: &[u8], pages: &mut [Page]) -> Result<(), PdfError> {
    let blank = pages.iter().zip(0..).filter(|(page, _)| page.items.is_empty() && !page.is_garbled);
    let regions: Vec<_> = blank.map(|(_, index)| (index, vec![WHOLE_PAGE])).collect();
    if regions.is_empty() {
        return Ok(());
    }
    for found in pdf_inspector::extract_text_in_regions_mem(bytes, &regions)? {
        if let Some(page) = pages.get_mut(found.page as usize)
            && let Some(region) = found.regions.first()
        {
            let lines = region.text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("[Image"));
            page.recognised = lines.collect::<Vec<_>>().join("\n");
            page.is_scan &= page.recognised.is_empty();
        }
    }
    Ok(())
}
