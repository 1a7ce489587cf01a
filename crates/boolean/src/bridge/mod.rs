//! A job's TinyOT key, with the daBits and edaBits that join it to a prime field.

pub(crate) mod dabits;
mod deals;
pub(crate) mod edabits;
mod kits;
mod material;
mod numbers;

use std::collections::VecDeque;

use algebra::PrimeField;
use bytemuck::cast_slice;
use net::{Abort, Effort, Mesh};
use spdz::{Online, Party, Security, Share, ShareField, Stock};
use symmetric::Prg;

use self::edabits::{Begun, WIDTH};
pub use self::material::Material;
use self::material::mixed_batch;
pub use self::numbers::Numbers;
use crate::{Plain, TinyOt};

const COMPLETE_BATCH: usize = 1 << 17;

pub struct Bridge<F> {
    pub tinyot: TinyOt,
    /// The kinds of a [`Material`]. Its private daBits include those that become something else.
    complete: Shelf<F>,
    private: Shelf<F>,
    bytes: Shelf<F>,
    elements: Shelf<F>,
    /// How many bytes, and elements, make a batch of edaBits. `None` where they come from daBits.
    batches: [Option<usize>; 2],
    /// What both the field's stock and TinyOT have booked as making material.
    booked_twice: Effort,
}

struct Shelf<F> {
    held: Numbers<F>,
    /// What has yet to be made.
    wanted: usize,
    /// Batches of edaBits, each with how much of that it will give.
    begun: VecDeque<(usize, Begun<F>)>,
}

impl<F: PrimeField> Shelf<F> {
    /// Makes sure that it wants enough for so many, and says whether it lacks any.
    fn lacks(&mut self, count: usize) -> bool {
        let missing = count.saturating_sub(self.held.len());
        self.wanted = self.wanted.max(missing);
        missing > 0
    }

    fn not_begun(&self) -> usize {
        self.wanted - self.begun.iter().map(|(count, _)| count).sum::<usize>()
    }

    fn add(&mut self, batch: Numbers<F>) {
        self.wanted -= batch.len();
        // The few that were left are the ones to copy.
        let left = std::mem::replace(&mut self.held, batch);
        self.held.append(left);
    }
}

impl<F: ShareField + PrimeField> Bridge<F> {
    /// `helpers` is as for [`TinyOt::set_up_with_helpers`].
    pub fn set_up(
        mesh: &mut Mesh,
        security: Security,
        wanted: &Material,
        helpers: usize,
    ) -> Result<Self, Abort> {
        let tinyot = TinyOt::set_up_with_helpers(mesh, security, wanted.tinyot.clone(), helpers)?;
        Ok(Self::new(tinyot, wanted))
    }

    fn new(tinyot: TinyOt, wanted: &Material) -> Self {
        let parties = tinyot.peers() + 1;
        let shelf = |lists, width, wanted| Shelf {
            held: Numbers::none(lists, width),
            wanted,
            begun: VecDeque::new(),
        };
        let batch = |(count, bytes_each): (usize, usize)| {
            edabits::batch(parties, count * bytes_each).map(|most| most.div_ceil(bytes_each))
        };
        Self {
            tinyot,
            complete: shelf(1, 1, wanted.complete),
            private: shelf(parties, 1, wanted.dabits(parties)),
            bytes: shelf(parties, WIDTH, wanted.bytes),
            elements: shelf(parties, F::BITS, wanted.elements),
            batches: [(wanted.bytes, 1), (wanted.elements, F::BYTES)].map(batch),
            booked_twice: Default::default(),
        }
    }

    /// Each party's own uniform numbers of that width, which is not 0.
    pub fn numbers(
        &mut self,
        party: &mut Party<F>,
        stock: &mut Stock<F>,
        width: usize,
        count: usize,
    ) -> Result<Numbers<F>, Abort> {
        let Material { private, bytes, .. } = Material::of_numbers(width, count);
        let parts = [self.private(party, stock, private)?, self.bytes(party, stock, bytes)?];
        let parts = parts.into_iter().filter(|digits| digits.len() > 0);
        let joined = parts.map(|digits| digits.join_digits(count)).reduce(|mut upper, lower| {
            upper.put_below(lower);
            upper
        });
        Ok(joined.expect("the numbers have bits"))
    }

    /// Each party's own elements, exactly uniform.
    pub fn elements(
        &mut self,
        party: &mut Party<F>,
        stock: &mut Stock<F>,
        count: usize,
    ) -> Result<Numbers<F>, Abort> {
        while self.elements.lacks(count) {
            let Some(most) = self.batches[1] else {
                self.make_dabits(party, stock)?;
                continue;
            };
            self.make_edabits(
                party,
                stock,
                |this| &mut this.elements,
                most,
                |count| {
                    let values: Vec<F> = Prg::from_entropy().elements(count);
                    let row =
                        |at: usize| cast_slice::<F, u8>(&values)[at..].iter().step_by(F::BYTES);
                    (0..F::BYTES).flat_map(row).copied().collect()
                },
            )?;
        }
        Ok(self.elements.held.take(count))
    }

    /// Bits that no party knows, with one list in the field.
    pub fn complete(
        &mut self,
        party: &mut Party<F>,
        stock: &mut Stock<F>,
        count: usize,
    ) -> Result<Numbers<F>, Abort> {
        while self.complete.lacks(count) {
            let Numbers { planes, field } =
                self.private(party, stock, self.complete.wanted.min(COMPLETE_BATCH))?;
            let sums =
                self.making(party, stock, |party, stock, _| exclusive_or(party, stock, field))?;
            self.complete.add(Numbers { planes, field: vec![sums] });
        }
        Ok(self.complete.held.take(count))
    }

    /// On making material, besides what the stock has booked.
    pub fn spent(&self) -> Effort {
        self.tinyot.spent() - self.booked_twice
    }

    fn private(
        &mut self,
        party: &mut Party<F>,
        stock: &mut Stock<F>,
        count: usize,
    ) -> Result<Numbers<F>, Abort> {
        while self.private.lacks(count) {
            self.make_dabits(party, stock)?;
        }
        Ok(self.private.held.take(count))
    }

    fn bytes(
        &mut self,
        party: &mut Party<F>,
        stock: &mut Stock<F>,
        count: usize,
    ) -> Result<Numbers<F>, Abort> {
        while self.bytes.lacks(count) {
            if let Some(most) = self.batches[0] {
                self.make_edabits(
                    party,
                    stock,
                    |this| &mut this.bytes,
                    most,
                    |count| {
                        let mut bytes = vec![0; count];
                        Prg::from_entropy().fill_bytes(&mut bytes);
                        bytes
                    },
                )?;
            } else {
                let missing = count - self.bytes.held.len();
                let batch = self.private(party, stock, WIDTH * missing)?.join_digits(missing);
                self.bytes.add(batch);
            }
        }
        Ok(self.bytes.held.take(count))
    }

    fn make_dabits(&mut self, party: &mut Party<F>, stock: &mut Stock<F>) -> Result<(), Abort> {
        let elements = self.batches[1].map_or(self.elements.wanted, |_| 0);
        let ([elements, random], _) =
            mixed_batch::<F>(party.mesh.parties(), elements, self.private.wanted);
        let mut prg = Prg::from_entropy();
        let (values, mut bits) = (prg.elements::<F>(elements), Plain::random(&mut prg, random));
        (0..F::BITS).for_each(|at| bits.append(&Plain::of(&values, |value| value.bit(at))));
        let mut batch = self.making(party, stock, |party, stock, tinyot| {
            dabits::make(party, stock, tinyot, &bits)
        })?;
        if elements > 0 {
            self.elements.add(batch.take(F::BITS * elements).join_digits(elements));
        }
        self.private.add(batch);
        Ok(())
    }

    /// Adds a batch of at most so many numbers to that shelf, and keeps the helpers at work on the
    /// next ones. `draw` gives the bytes of so many, row by row.
    fn make_edabits(
        &mut self,
        party: &mut Party<F>,
        stock: &mut Stock<F>,
        shelf: fn(&mut Self) -> &mut Shelf<F>,
        most: usize,
        draw: fn(usize) -> Vec<u8>,
    ) -> Result<(), Abort> {
        while shelf(self).begun.len() < self.tinyot.delegates().max(1)
            && let count @ 1.. = shelf(self).not_begun().min(most)
        {
            let bytes = draw(count);
            let values = bytes.iter().map(|&byte| F::from_u64(byte.into())).collect();
            let batch = self.making(party, stock, |party, stock, tinyot| {
                edabits::begin(party, stock, tinyot, values, bytes)
            })?;
            shelf(self).begun.push_back((count, batch));
        }
        let (count, batch) = shelf(self).begun.pop_front().expect("some are wanted");
        let batch = self.making(party, stock, |party, stock, tinyot| {
            edabits::finish(party, stock, tinyot, batch)
        })?;
        shelf(self).add(batch.join_digits(count));
        Ok(())
    }

    fn making<T>(
        &mut self,
        party: &mut Party<F>,
        stock: &mut Stock<F>,
        work: impl FnOnce(&mut Party<F>, &mut Stock<F>, &mut TinyOt) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        let (Party { mesh, key }, before) = (party, stock.spent());
        let made = self
            .tinyot
            .making(mesh, |tinyot, mesh| work(&mut Party { mesh, key }, stock, tinyot))?;
        self.booked_twice = self.booked_twice + (stock.spent() - before);
        Ok(made)
    }
}

/// a ⊕ b = a + b − 2·a·b.
fn exclusive_or<F: ShareField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    mut lists: Vec<Vec<Share<F>>>,
) -> Result<Vec<Share<F>>, Abort> {
    let (online, mut sums) = (Online::new(party, stock), lists.remove(0));
    for bits in lists {
        let products = online.run_alone(online.multiply(sums.len(), |i| (sums[i], bits[i])))?;
        for ((sum, bit), product) in sums.iter_mut().zip(bits).zip(products) {
            *sum += bit - product - product;
        }
    }
    online.check()?;
    Ok(sums)
}
