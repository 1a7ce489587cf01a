//! A checked program, with its circuits and its placements.

use std::ops::Deref;
use std::sync::OnceLock;

use algebra::PrimeField;
use ir::{Listing, Op, Program, Refusal, check_parties};
use spdz::Security;
use spdz::input::Request;
use symmetric::Digest;

use crate::block_functions::Blocks;
use crate::placement::{Choice, Placement, Strategy};
use crate::stored::Adapted;
use crate::{check_field, security_level};

pub struct Code {
    program: Program,
    pub security: Security,
    pub digest: Digest,
    pub(crate) blocks: Blocks,
    /// Both by strategy, each made when it is first needed. Tiles change no choice of domain.
    pub(crate) choices: [OnceLock<Choice>; Strategy::ALL.len()],
    pub(crate) placements: [[OnceLock<Result<Placement, Refusal>>; 2]; Strategy::ALL.len()],
    pub(crate) adapted: Adapted,
    pub(crate) fits_in_bits: OnceLock<bool>,
}

impl Deref for Code {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.program
    }
}

impl Code {
    pub fn new(text: &str, blobs: Vec<Vec<u8>>) -> Result<Self, Refusal> {
        let listing = Listing::parse(text)?;
        let security = security_level(listing.security)?;
        check_field(listing.field_bits, security)?;
        check_parties(listing.parties.len())?;
        let (digest, blocks) =
            (ir::digest(text, &blobs), Blocks::read(&listing, &blobs, security)?);
        let program = Program::new(listing, blobs, &blocks)?;
        let (choices, placements, adapted, fits_in_bits) = Default::default();
        let code =
            Self { program, security, digest, blocks, choices, placements, adapted, fits_in_bits };
        code.placement(code.plainest_strategy())?;
        Ok(code)
    }

    /// Each `input` instruction's number and request, and its bounds if it has any.
    pub fn inputs<F: PrimeField>(
        &self,
    ) -> impl Iterator<Item = (usize, Request<F>, Option<[F; 2]>)> {
        self.nodes.iter().enumerate().filter_map(|(number, node)| {
            let Op::Input { len, owner, bounds, enforce } = node.op else { return None };
            let bounds = bounds.map(|blob| self.bounds(blob));
            let maximum = bounds.filter(|_| enforce).map(|[low, high]: [F; 2]| high - low);
            // A range of the whole field leaves nothing to enforce.
            let maximum = maximum.filter(|&maximum| maximum != -F::ONE);
            Some((number, Request { owner, count: len, maximum }, bounds))
        })
    }
}
