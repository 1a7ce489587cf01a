//! What a party keeps on disk: its identity, its peers' cards, its keys to sealed data, and its
//! stock of keys and material.

mod card;
mod draft;
mod envelope;
mod error;
mod fields;
mod file;
mod identity;
mod sealing;
mod stock;

pub use card::{Card, Contact};
pub use error::Error;
pub use identity::Identity;
pub use sealing::SealingKey;
pub use stock::{Entry, Kit, Label, Marks, Parcel, Shelf, Stockroom, Warning};
