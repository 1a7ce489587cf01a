//! Circuits for integers. A word is a list of wires, the least significant first, and arithmetic is
//! modulo two to the power of its length.

use super::{Netlist, Wire};

/// How carries travel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adder {
    /// One AND gate and one round for each bit.
    Ripple,
    /// Logarithmic depth (Sklansky), for at least three times the gates.
    Prefix,
}

impl Netlist {
    pub fn sum(&mut self, adder: Adder, a: &[Wire], b: &[Wire], carry: Wire) -> Vec<Wire> {
        assert_eq!(a.len(), b.len());
        if adder == Adder::Ripple {
            return self.rippled_sum(a, b, carry);
        }
        let differ: Vec<Wire> = a.iter().zip(b).map(|(&a, &b)| self.xor(a, b)).collect();
        let mut carries = vec![carry];
        carries.extend(a.iter().zip(b).map(|(&a, &b)| self.and(a, b)));
        let mut passes: Vec<Wire> = [Wire::ZERO].iter().chain(&differ).copied().collect();
        for half in (0..).map(|level| 1 << level).take_while(|&half| half < a.len()) {
            for i in (0..a.len()).filter(|i| i & half != 0) {
                let below = i / half * half - 1;
                let passed = self.and(passes[i], carries[below]);
                carries[i] = self.xor(carries[i], passed);
                passes[i] = self.and(passes[i], passes[below]);
            }
        }
        differ.into_iter().zip(carries).map(|(differ, carry)| self.xor(differ, carry)).collect()
    }

    /// Every gate waits for the carry, so a bit of either word is first read when its turn comes.
    fn rippled_sum(&mut self, a: &[Wire], b: &[Wire], mut carry: Wire) -> Vec<Wire> {
        let digit = |(&a, &b): (&Wire, &Wire)| {
            let partial = self.xor(a, carry);
            carry = self.majority(a, b, carry);
            self.xor(partial, b)
        };
        a.iter().zip(b).map(digit).collect()
    }

    pub fn difference(&mut self, adder: Adder, a: &[Wire], b: &[Wire]) -> Vec<Wire> {
        self.sum(adder, a, &Vec::from_iter(b.iter().map(|&bit| !bit)), Wire::ONE)
    }

    /// Of two words or more. Three become two without any carry travelling.
    pub fn sum_of_all(&mut self, adder: Adder, words: Vec<Vec<Wire>>) -> Vec<Wire> {
        let mut words = std::collections::VecDeque::from(words);
        while words.len() > 2 {
            let [a, b, c] = [(); 3].map(|()| words.pop_front().expect("there are three"));
            let (mut sums, mut carries) = (Vec::new(), vec![Wire::ZERO]);
            for ((a, b), c) in a.into_iter().zip(b).zip(c) {
                let partial = self.xor(a, b);
                sums.push(self.xor(partial, c));
                carries.push(self.majority(a, b, c));
            }
            carries.pop();
            words.extend([sums, carries]);
        }
        self.sum(adder, &words[0], &words[1], Wire::ZERO)
    }

    pub fn select(&mut self, condition: Wire, if_one: Wire, if_zero: Wire) -> Wire {
        let difference = self.xor(if_one, if_zero);
        let change = self.and(condition, difference);
        self.xor(if_zero, change)
    }

    pub fn any(&mut self, word: &[Wire]) -> Wire {
        match *word {
            [] => Wire::ZERO,
            [bit] => bit,
            _ => {
                let (low, high) = word.split_at(word.len() / 2);
                let (low, high) = (self.any(low), self.any(high));
                self.or(low, high)
            }
        }
    }

    fn majority(&mut self, a: Wire, b: Wire, c: Wire) -> Wire {
        // Through a constant if there is one, since that folds best.
        let mut wires = [c, a, b];
        if let Some(constant) = wires.iter().position(|&wire| wire <= Wire::ONE) {
            wires.swap(0, constant);
        }
        let [pivot, a, b] = wires;
        let (a, b) = (self.xor(a, pivot), self.xor(b, pivot));
        let both_differ = self.and(a, b);
        self.xor(pivot, both_differ)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bits, Plain};

    #[test]
    fn sums_and_differences_of_all_small_words() {
        for (adder, width) in
            [Adder::Ripple, Adder::Prefix].into_iter().flat_map(|a| (1..=5).map(move |w| (a, w)))
        {
            let mut netlist = Netlist::default();
            let words = [0, 1, 2]
                .map(|word| Vec::from_iter((0..width).map(|bit| netlist.input([word, bit]))));
            let mut outputs = netlist.difference(adder, &words[0], &words[1]);
            outputs.extend(netlist.sum_of_all(adder, words.to_vec()));
            let (circuit, names) = netlist.compile(&outputs);

            let cases = Vec::from_iter(0..1_usize << (3 * width));
            let plane = |&[word, bit]: &[usize; 2]| {
                Plain::of(&cases, |case| case >> (word * width + bit) & 1 == 1)
            };
            let got = circuit
                .evaluate_in_clear(names.iter().map(plane).map(Bits::clear).collect(), cases.len());
            for case in cases {
                let [a, b, c] = [0, 1, 2].map(|word| case >> (word * width));
                let bits = [a.wrapping_sub(b), a + b + c]
                    .map(|x| (0..width).map(move |bit| x >> bit & 1 == 1));
                assert!(
                    got.iter().map(|wire| wire.plain().get(case)).eq(bits.into_iter().flatten())
                );
            }
        }
    }
}
