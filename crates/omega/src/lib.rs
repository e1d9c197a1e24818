//! Exact emptiness of sets of integer points.
