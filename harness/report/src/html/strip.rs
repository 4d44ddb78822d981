//! A strip along one input field, which shows where agreement turns into the finding.

use maud::{Markup, html};
use yang_result::{Bin, Strip};

/// Past this many stretches there is no room to label each.
const LABELLED: usize = 7;

/// A bin's class in the style sheet, and what that means.
fn state(bin: &Bin) -> (&'static str, &'static str) {
    match (bin.finding, bin.matches) {
        (true, true) => ("mixed", "some in this finding, some match"),
        (true, false) => ("found", "this finding"),
        (false, _) => ("matched", "the outputs match"),
    }
}

fn range(bins: &[Bin]) -> String {
    let (from, to) = (&bins[0].from, &bins[bins.len() - 1].to);
    if from == to { from.clone() } else { format!("{from} to {to}") }
}

pub fn figure(strip: &Strip) -> Markup {
    let stretches: Vec<_> = strip.bins.chunk_by(|one, other| state(one) == state(other)).collect();
    let mut states: Vec<_> = strip.bins.iter().map(state).collect();
    states.sort_unstable();
    states.dedup();
    html! {
        figure {
            h4 {
                "Along " (strip.field) " " span.aside {
                    "the values tried, least first; not to scale"
                }
            }
            @if stretches.len() <= LABELLED {
                ol.strip {
                    @for bins in &stretches {
                        @let (class, meaning) = state(&bins[0]);
                        li {
                            span class={ "bar " (class) } {}
                            code { (range(bins)) }
                            span.aside { (meaning) }
                        }
                    }
                }
            } @else {
                div.strip.dense {
                    @for bins in &stretches {
                        @let (class, meaning) = state(&bins[0]);
                        span class={ "bar " (class) } role="img" title={ (range(bins)) ": " (meaning) } {}
                    }
                }
                p.legend {
                    code { (range(&strip.bins)) }
                    @for (class, meaning) in states {
                        span { span class={ "key bar " (class) } {} (meaning) }
                    }
                }
            }
        }
    }
}
