//! Planting faults in the original, to see whether the corpus notices.
