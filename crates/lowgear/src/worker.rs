//! Replies on one channel (Rotaru's thesis, Figure 4.7, steps 4 and 5, and Figure 4.12, step 2).

use algebra::PrimeField;
use bgv::{Evaluations, Poly};
use net::{Abort, Mesh, Step, Turn};

use crate::encrypted::Encrypted;
use crate::reply::Context;

pub const HEAD: Step = Step::new("head of a LowGear reply");
pub const MAC_BODY: Step = Step::new("reply to an encrypted MAC key");
pub const PRODUCT_BODY: Step = Step::new("reply to an encrypted factor");

/// What all channels share.
pub struct Worker<F> {
    pub context: Context<F>,
    /// Δᵢ, and every party's encryption of its own.
    pub key: F,
    pub encrypted_keys: Encrypted,
}

/// The product of a matrix of encrypted factors and a column of each party's multipliers, and the
/// MACs of those if they are wanted. All is by coefficient.
pub struct Column<'a, F> {
    pub multipliers: Vec<Vec<F>>,
    /// One for each multiplier, or none.
    pub macs: Vec<Vec<F>>,
    /// Row by row.
    pub factors: &'a [Encrypted],
    /// For each row, a share of all terms in which factor and multiplier are different parties'.
    pub sums: Vec<Vec<F>>,
}

impl<'a, F: PrimeField> Column<'a, F> {
    pub fn new(multipliers: Vec<Vec<F>>, factors: &'a [Encrypted]) -> Self {
        let sums = vec![vec![F::ZERO; multipliers[0].len()]; factors.len() / multipliers.len()];
        Self { multipliers, macs: Vec::new(), factors, sums }
    }

    pub fn with_macs(self, key: F) -> Self {
        let own_term = |values: &Vec<F>| values.iter().map(|&value| value * key).collect();
        Self { macs: self.multipliers.iter().map(own_term).collect(), ..self }
    }
}

impl<F: PrimeField> Worker<F> {
    pub fn degree(&self) -> usize {
        self.context.scheme.ring.degree()
    }

    /// What a head and `bodies` bodies to every peer take.
    pub fn reply_bytes(&self, bodies: usize) -> usize {
        8 * (1 + bodies)
            * self.context.scheme.small.packed_words()
            * self.encrypted_keys.theirs.len()
    }

    /// Every party replies to every other for each column.
    pub fn exchange(&self, mesh: &mut Mesh, columns: &mut [Column<F>]) -> Result<(), Abort> {
        let Column { multipliers, sums, .. } = &columns[columns.len() - 1];
        for turn in mesh.pipeline(columns.len(), self.reply_bytes(multipliers.len() + sums.len())) {
            match turn {
                Turn::Send(index) => self.send(mesh, &mut columns[index]),
                Turn::Receive(index) => {
                    self.receive(mesh, &Vec::from_iter(mesh.peers()), &mut columns[index])?
                }
            }
        }
        Ok(())
    }

    pub fn send(&self, mesh: &mut Mesh, column: &mut Column<F>) {
        let (Column { multipliers, macs, factors, sums }, context) = (column, &self.context);
        let (small, words) = (&context.scheme.small, context.scheme.small.packed_words());
        let announce = |values: &Vec<F>| {
            let (multiplier, head) = context.multiplier(values);
            mesh.compose_for_all(HEAD, words, |words| small.pack_into(&head, words));
            multiplier
        };
        let multipliers = Vec::from_iter(multipliers.iter().map(announce));
        for (position, peer) in mesh.peers().enumerate() {
            for (multiplier, mac) in multipliers.iter().zip(&mut *macs) {
                let body =
                    context.body(&[(multiplier, &self.encrypted_keys.theirs[position])], mac);
                mesh.compose(peer, MAC_BODY, words, |words| small.pack_into(&body, words));
            }
            for (row, sum) in factors.chunks(multipliers.len()).zip(&mut *sums) {
                let theirs = row.iter().map(|factor| &factor.theirs[position]);
                let body = context.body(&Vec::from_iter(multipliers.iter().zip(theirs)), sum);
                mesh.compose(peer, PRODUCT_BODY, words, |words| small.pack_into(&body, words));
            }
        }
    }

    /// The other end of [`Worker::send`]. The senders' replies are added before they are rounded:
    /// two cheaters could make separate roundings cancel for just half of all plaintexts.
    pub fn receive(
        &self,
        mesh: &mut Mesh,
        senders: &[usize],
        column: &mut Column<F>,
    ) -> Result<(), Abort> {
        let (Column { multipliers, macs, factors, sums }, context) = (column, &self.context);
        let heads = multipliers.iter().map(|_| self.sum_from(mesh, senders, HEAD));
        let heads = heads.collect::<Result<Vec<Poly<Evaluations>>, _>>()?;
        for (head, mac) in heads.iter().zip(macs) {
            context.decrypt(
                &[(head, &self.encrypted_keys)],
                &self.sum_from(mesh, senders, MAC_BODY)?,
                mac,
            );
        }
        for (row, sum) in factors.chunks(heads.len()).zip(sums) {
            let body = self.sum_from(mesh, senders, PRODUCT_BODY)?;
            context.decrypt(&Vec::from_iter(heads.iter().zip(row)), &body, sum);
        }
        Ok(())
    }

    /// From coefficients to slots.
    pub fn decoded(&self, mut values: Vec<F>) -> Vec<F> {
        self.context.slots.decode(&mut values);
        values
    }

    fn sum_from<Form>(
        &self,
        mesh: &mut Mesh,
        senders: &[usize],
        step: Step,
    ) -> Result<Poly<Form>, Abort> {
        let small = &self.context.scheme.small;
        let (mut words, mut sum) = (vec![0; small.packed_words()], None);
        for &peer in senders {
            mesh.receive(peer, step, &mut words)?;
            let mut poly = small.unpack(&words).ok_or_else(|| mesh.malformed(peer))?;
            sum.inspect(|earlier| small.add(&mut poly, earlier));
            sum = Some(poly);
        }
        Ok(sum.expect("there is a sender"))
    }
}
