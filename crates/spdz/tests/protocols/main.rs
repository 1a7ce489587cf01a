//! One program for all tests, so that the generic protocols are compiled once.

mod bits;
mod dealer;
mod hints;
mod mac_check;
mod online;
mod orders;
mod prfs;
mod ranges;
mod sorting;
