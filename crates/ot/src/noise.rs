//! Regular noise as a VOLE: in each run of leaves, one secret position has a value and the rest 0.
//!
//! The party with the offset grows a tree of seeds for each run, and its peer learns all leaves but
//! one. After Ferret (ePrint 2020/924) and Wolverine (ePrint 2020/925), with one check for all trees.

use algebra::Field;
use algebra::kernels::{Aes, Cpu, mask};
use bytemuck::{bytes_of, cast_slice, cast_slice_mut};
use net::{Abort, Check, Mesh, Step};
use symmetric::{Digest, OtHash, Prg};

use crate::RandomOts;

pub const LEVEL_SUMS: Step = Step::new("noise: sums of the trees' levels");
pub const TOTALS: Step = Step::new("noise: totals of the leaves");
pub const CHALLENGE: Step = Step::new("noise: challenge");
pub const BLINDED: Step = Step::new("noise: blinded combination");
pub const RESPONSE: Step = Step::new("noise: response");
pub const ONE_POINT_A_TREE: Check = Check("its trees for a silent extension are inconsistent");

/// With one peer: this party's value with its MAC, and its key for the peer's value. A MAC is the
/// key plus the value times the key owner's offset.
#[derive(Clone, Copy)]
pub struct Vole<F> {
    pub value: F,
    pub mac: F,
    pub key: F,
}

/// Both directions with one peer.
pub struct Forest<'a, F> {
    pub peer: usize,
    pub offset: F,
    /// One for each level of each tree. Their choices pick the positions.
    pub ots: Vec<RandomOts>,
    /// For each tree, the value at its position.
    pub values: Vec<Vole<F>>,
    /// Uniform, and used for nothing else.
    pub blind: Vole<F>,
    /// Filled with the noise's MACs and keys.
    pub macs: &'a mut [F],
    pub keys: &'a mut [F],
}

/// What each party sends to a peer, without the OTs.
pub fn bytes<F: Field>(trees: usize, depth: usize) -> usize {
    trees * (32 * depth + F::BYTES) + 48 + F::BYTES
}

/// Gives this party's positions, by peer and tree. The field's elements must fill whole blocks, and
/// almost all strings must be elements.
pub fn plant<F: Field>(
    mesh: &mut Mesh,
    depth: usize,
    forests: &mut [Forest<F>],
) -> Result<Vec<Vec<usize>>, Abort> {
    let (me, mut prg) = (mesh.me(), Prg::from_entropy());
    let call = mesh.fresh_hash("noise");
    let hash = |purpose: &[u8], grower, peer| {
        call.clone().with(purpose).with_number(grower).with_number(peer)
    };
    for forest in &mut *forests {
        let tree = Tree::new::<F>(hash(b"trees", me, forest.peer).block(), depth);
        let (sums, totals) = forest.grow(tree, &mut prg);
        mesh.send(forest.peer, LEVEL_SUMS, &sums);
        mesh.send(forest.peer, TOTALS, &totals);
    }

    let (mut positions, mut expected) = (Vec::new(), Vec::new());
    for forest in &mut *forests {
        let (peer, trees, challenge) = (forest.peer, forest.values.len(), prg.random());
        let (mut sums, mut totals) = (vec![[0; 2]; trees * depth], vec![F::ZERO; trees]);
        mesh.receive(peer, LEVEL_SUMS, &mut sums)?;
        mesh.receive_elements(peer, TOTALS, &mut totals)?;
        let tree = Tree::new::<F>(hash(b"trees", peer, me).block(), depth);
        let (places, [value, mac]) = forest.regrow(tree, &sums, &totals, challenge);
        mesh.send(peer, CHALLENGE, &[challenge]);
        mesh.send(peer, BLINDED, &[value - forest.blind.value]);
        positions.push(places);
        expected.push(mac - forest.blind.mac);
    }

    // Under a hash, since with a false combination the response would show the offset.
    let digest = |grower, peer, mac: F| hash(b"check", grower, peer).with(bytes_of(&mac)).digest();
    let mut responses = Vec::new();
    for forest in &*forests {
        let (mut challenge, mut blinded) = ([0], [F::ZERO]);
        mesh.receive(forest.peer, CHALLENGE, &mut challenge)?;
        mesh.receive_elements(forest.peer, BLINDED, &mut blinded)?;
        let (mut weights, mut key) = (Weights::new::<F>(challenge[0], depth), F::ZERO);
        for (number, keys) in forest.keys.chunks(1 << depth).enumerate() {
            key += F::inner_product(weights.of_tree(number), keys);
        }
        let mac = key - forest.blind.key + blinded[0] * forest.offset;
        responses.push(vec![digest(me, forest.peer, mac)]);
    }
    let responses: Vec<Vec<Digest>> = mesh.swap(RESPONSE, &responses, 1)?;
    for ((peer, response), mac) in mesh.peers().zip(responses).zip(expected) {
        mesh.require_of(peer, ONE_POINT_A_TREE, response[0] == digest(peer, me, mac))?;
    }
    Ok(positions)
}

impl<F: Field> Forest<'_, F> {
    /// The keys are the leaves. Gives each level's two sums under its OT's pads, and each tree's
    /// total.
    fn grow(&mut self, mut tree: Tree, prg: &mut Prg) -> (Vec<[u128; 2]>, Vec<F>) {
        let mut pads = self.ots.iter().flat_map(|ots| &ots.sent);
        let (mut sums, mut totals) = (Vec::new(), Vec::new());
        for (keys, value) in self.keys.chunks_mut(1 << tree.depth).zip(&self.values) {
            tree.nodes[0] = prg.random();
            for (level, pads) in (0..tree.depth).zip(&mut pads) {
                let [left, right] = tree.descend(level);
                sums.push([left ^ pads[0], right ^ pads[1]]);
            }
            totals.push(value.key - tree.leaves(keys));
        }
        (sums, totals)
    }

    /// The MACs are the same leaves, but at each tree's position. Gives those positions, and the
    /// challenge's combination of the noise with its MAC.
    fn regrow(
        &mut self,
        mut tree: Tree,
        sums: &[[u128; 2]],
        totals: &[F],
        challenge: u128,
    ) -> (Vec<usize>, [F; 2]) {
        let chosen = self.ots.iter().flat_map(|ots| {
            (0..128).map(|bit| ((ots.choices >> bit) as usize & 1, ots.received[bit]))
        });
        let (mut levels, mut weights) =
            (chosen.zip(sums), Weights::new::<F>(challenge, tree.depth));
        let (mut positions, mut value, mut mac) = (Vec::new(), F::ZERO, F::ZERO);
        for (number, macs) in self.macs.chunks_mut(1 << tree.depth).enumerate() {
            // The nodes on the path are nonsense, which cancels when their siblings are corrected.
            let mut path = 0;
            for (level, ((side, pad), sums)) in (0..tree.depth).zip(&mut levels) {
                let [left, right] = tree.descend(level);
                let (left, right) = (left ^ sums[0], right ^ sums[1]);
                let error = pad ^ left ^ (left ^ right) & crate::mask(side as u128, 0);
                let nodes = cast_slice_mut(&mut tree.nodes[..2 << level]);
                add_at(nodes, path | side << level, algebra::Gf128(error));
                path |= (side ^ 1) << level;
            }
            let error = self.values[number].mac - totals[number] - tree.leaves(macs);
            add_at(macs, path, error);
            value += weights.of_leaf::<F>(number, path) * self.values[number].value;
            mac += F::inner_product(weights.of_tree(number), macs);
            positions.push(path);
        }
        (positions, [value, mac])
    }
}

/// One level of a tree at a time. Level l decides bit l of a leaf's position.
struct Tree {
    hash: OtHash,
    depth: usize,
    nodes: Vec<u128>,
    parents: Vec<u128>,
}

impl Tree {
    fn new<F: Field>(key: u128, depth: usize) -> Self {
        let [nodes, parents] = [(); 2].map(|()| vec![0; blocks::<F>() << depth]);
        Self { hash: OtHash::new(key), depth, nodes, parents }
    }

    /// Gives the sums of the left and of the right children.
    fn descend(&mut self, level: usize) -> [u128; 2] {
        if level == 0 {
            self.hash.rekey();
        }
        std::mem::swap(&mut self.nodes, &mut self.parents);
        let (left, right) = self.nodes[..2 << level].split_at_mut(1 << level);
        [left, right].map(|children| {
            self.hash.apply(&self.parents[..1 << level], [(0, &mut *children)]);
            total(cast_slice::<_, algebra::Gf128>(children)).0
        })
    }

    /// Writes the last level as elements, and gives their sum.
    fn leaves<F: Field>(&mut self, leaves: &mut [F]) -> F {
        let (count, width) = (leaves.len(), blocks::<F>());
        if width > 1 {
            for (copies, &node) in self.parents.chunks_mut(width).zip(&self.nodes) {
                copies.fill(node);
            }
            self.hash.apply(&self.parents, [(0, &mut self.nodes)]);
        }
        leaves.copy_from_slice(as_elements(&mut self.nodes[..count * width]));
        total(leaves)
    }
}

/// The check's weight for each leaf.
struct Weights {
    cipher: Aes,
    blocks: Vec<u128>,
}

impl Weights {
    fn new<F: Field>(challenge: u128, depth: usize) -> Self {
        Self { cipher: Aes::new(challenge), blocks: vec![0; blocks::<F>() << depth] }
    }

    fn of_tree<F: Field>(&mut self, tree: usize) -> &[F] {
        self.cipher.counter((tree * self.blocks.len()) as u64, &mut self.blocks);
        as_elements(&mut self.blocks)
    }

    fn of_leaf<F: Field>(&mut self, tree: usize, position: usize) -> F {
        let first = tree * self.blocks.len() + position * blocks::<F>();
        self.cipher.counter(first as u64, &mut self.blocks[..blocks::<F>()]);
        as_elements(&mut self.blocks[..blocks::<F>()])[0]
    }
}

fn blocks<F: Field>() -> usize {
    F::BYTES / 16
}

fn as_elements<F: Field>(blocks: &mut [u128]) -> &[F] {
    let elements: &mut [F] = cast_slice_mut(blocks);
    elements.iter_mut().filter(|x| !x.is_canonical()).for_each(|x| *x = F::ZERO);
    elements
}

fn total<F: Field>(terms: &[F]) -> F {
    terms.iter().fold(F::ZERO, |sum, &term| sum + term)
}

/// Adds `term` at a secret position, and zero at all others.
pub fn add_at<F: Field>(sums: &mut [F], position: usize, term: F) {
    const ROW: usize = 16;
    let kept = |mut term: F, mask: u64| {
        cast_slice_mut(std::slice::from_mut(&mut term))
            .iter_mut()
            .for_each(|x: &mut u64| *x &= mask);
        term
    };
    let row: [F; ROW] = std::array::from_fn(|at| kept(term, mask(at == position % ROW)));
    Cpu::best().vectorized(
        #[inline(always)]
        || {
            for (number, sums) in sums.chunks_mut(ROW).enumerate() {
                let mask = mask(number == position / ROW);
                sums.iter_mut().zip(row).for_each(|(sum, term)| *sum += kept(term, mask));
            }
        },
    );
}
