//! Shuffling secret rows, by one permutation network for each party.
//!
//! A party inputs the switches of its network as proven bits. Any bits give a permutation, and one
//! honest party makes the whole uniform.

pub mod waksman;

use algebra::PrimeField;
use net::Abort;
use symmetric::Prg;

use self::waksman::Layer;
use crate::cost::{Round, Tally};
use crate::input::Request;
use crate::{Online, Share, ShareField};

/// Switches that are input together, and products in one round. It bounds memory.
pub const MOST_AT_ONCE: usize = 1 << 19;

/// The shape of `batch` tables, each stored column by column.
#[derive(Clone, Copy, Debug)]
pub struct Tables {
    pub batch: usize,
    pub columns: usize,
    pub rows: usize,
}

/// One layer of one party's networks, in all tables.
#[derive(Clone, Copy)]
struct Stage {
    owner: usize,
    layer: Layer,
}

impl Tables {
    /// In order, in groups whose switches are input together.
    fn stages(self, parties: usize) -> Vec<Vec<Stage>> {
        let (mut groups, mut room) = (Vec::<Vec<Stage>>::new(), 0);
        for owner in 0..parties {
            for layer in waksman::layers(self.rows) {
                let switches = self.batch * layer.switches();
                match groups.last_mut() {
                    Some(group) if switches <= room => group.push(Stage { owner, layer }),
                    _ => {
                        groups.push(vec![Stage { owner, layer }]);
                        room = MOST_AT_ONCE;
                    }
                }
                room = room.saturating_sub(switches);
            }
        }
        groups
    }

    fn requests<F: PrimeField>(self, stages: &[Stage]) -> Vec<Request<F>> {
        let request = |&Stage { owner, layer }: &Stage| Request {
            owner,
            count: self.batch * layer.switches(),
            maximum: Some(F::ONE),
        };
        stages.iter().map(request).collect()
    }

    fn products(self, layer: Layer) -> usize {
        self.batch * self.columns * layer.switches()
    }

    /// For each layer, this party's switches in all tables.
    fn draw_switches(self) -> Vec<Vec<bool>> {
        let mut prg = Prg::from_entropy();
        let mut layers = vec![Vec::new(); waksman::layers(self.rows).len()];
        for _ in 0..self.batch {
            let settings = waksman::route(waksman::random_permutation(self.rows, &mut prg));
            layers.iter_mut().zip(settings).for_each(|(layer, more)| layer.extend(more));
        }
        layers
    }
}

impl<F: ShareField + PrimeField> Online<'_, F> {
    /// Puts each table's rows in an order that nobody knows. No task may be under way.
    pub fn shuffle(&self, cells: &mut [Share<F>], tables: Tables) -> Result<(), Abort> {
        let (me, parties) = self.with(|state| (state.party.mesh.me(), state.party.mesh.parties()));
        let mut my_layers = tables.draw_switches().into_iter();
        for stages in tables.stages(parties) {
            let count = stages.iter().filter(|stage| stage.owner == me).count();
            let elements =
                |bits: Vec<bool>| bits.into_iter().map(|bit| F::from_u64(bit.into())).collect();
            let mine: Vec<Vec<F>> = my_layers.by_ref().take(count).map(elements).collect();
            for (stage, bits) in stages.iter().zip(self.input(&tables.requests(&stages), &mine)?) {
                self.switch(cells, tables, stage.layer, &bits)?;
            }
        }
        Ok(())
    }

    /// With d = bit·(y − x), each pair (x, y) becomes (x + d, y − d).
    fn switch(
        &self,
        cells: &mut [Share<F>],
        tables: Tables,
        layer: Layer,
        bits: &[Share<F>],
    ) -> Result<(), Abort> {
        let switches = layer.switches();
        let mut places = (0..tables.batch * tables.columns).flat_map(|column| {
            let (bit, cell) = (column / tables.columns * switches, column * tables.rows);
            (0..switches).map(move |switch| {
                let (x, y) = layer.wires(switch);
                (bit + switch, cell + x, cell + y)
            })
        });
        for count in portions(tables.products(layer), MOST_AT_ONCE) {
            let places: Vec<_> = places.by_ref().take(count).collect();
            let moves = self.run_alone(self.multiply(count, |i| {
                let (bit, x, y) = places[i];
                (bits[bit], cells[y] - cells[x])
            }))?;
            for ((_, x, y), moved) in places.into_iter().zip(moves) {
                (cells[x], cells[y]) = (cells[x] + moved, cells[y] - moved);
            }
        }
        Ok(())
    }
}

impl Tally {
    /// Counts what [`Online::shuffle`] will do.
    pub fn shuffle<F: PrimeField>(&mut self, tables: Tables) {
        for stages in tables.stages(self.bytes.len()) {
            self.input::<F>(&tables.requests(&stages));
            for stage in stages {
                portions(tables.products(stage.layer), MOST_AT_ONCE)
                    .for_each(|count| self.open(Round::products(count)));
            }
        }
    }
}

pub(crate) fn portions(total: usize, most: usize) -> impl Iterator<Item = usize> {
    (0..total).step_by(most).map(move |done| most.min(total - done))
}
