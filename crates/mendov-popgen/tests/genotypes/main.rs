//! Tests and estimates against enumeration and closed forms, and readers against written calls.

mod estimates;
mod exact;
mod readers;
