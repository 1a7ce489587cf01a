//! The order in which instructions run. The executor and the estimate both follow it.
//!
//! Everything whose operands are ready starts at once, so rounds equal the program's depth. Long
//! arrays are cut into slices, and wait for a later round when too much is under way.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;

use ir::Op;

use crate::first_products;
use crate::placement::{PlacedOp, Placement};

/// In units of about one triple. It bounds memory.
const MOST_UNDER_WAY: usize = 1 << 20;

pub enum Action {
    /// Compute an instruction that needs no round.
    Local(usize),
    Start(Slice),
    /// Run an instruction that has the rounds to itself: no task is under way.
    Alone(usize),
    /// This array has had its last use.
    Free(usize),
}

/// Some elements of an instruction's task. An instruction's slices end in the order they start.
pub struct Slice {
    pub instruction: usize,
    pub elements: Range<usize>,
}

pub struct Schedule<'a> {
    placement: &'a Placement,
    users: Vec<Vec<usize>>,
    missing_operands: Vec<usize>,
    uses_left: Vec<usize>,
    unused: Vec<usize>,
    /// Earliest first: program order frees temporaries soonest.
    ready_locals: BinaryHeap<Reverse<usize>>,
    /// With the first element that has not started.
    ready_tasks: VecDeque<(usize, usize)>,
    ready_alone: VecDeque<usize>,
    under_way: usize,
    skipped: Vec<bool>,
    /// They are done with the inputs, so they count as local here.
    first_products: Vec<usize>,
}

impl<'a> Schedule<'a> {
    pub fn new(placement: &'a Placement) -> Self {
        let mut users = vec![Vec::new(); placement.instructions.len()];
        let mut missing_operands = Vec::new();
        for (number, instruction) in placement.instructions.iter().enumerate() {
            let operands = instruction.op.operands();
            missing_operands.push(operands.len());
            operands.into_iter().for_each(|operand| users[operand].push(number));
        }
        let mut uses_left: Vec<usize> = users.iter().map(Vec::len).collect();
        placement.outputs.iter().for_each(|output| uses_left[output.value] += 1);
        let ready_locals =
            (0..users.len()).filter(|&number| missing_operands[number] == 0).map(Reverse).collect();
        let (unused, ready_tasks) = Default::default();
        Self {
            placement,
            users,
            missing_operands,
            uses_left,
            unused,
            ready_locals,
            ready_tasks,
            ready_alone: VecDeque::new(),
            under_way: 0,
            skipped: vec![false; placement.instructions.len()],
            first_products: first_products(placement),
        }
    }

    /// `None` when nothing more can happen before a round.
    pub fn next_action(&mut self) -> Option<Action> {
        if let Some(number) = self.unused.pop() {
            return Some(Action::Free(number));
        }
        while let Some(Reverse(number)) = self.ready_locals.pop() {
            self.complete(number);
            if !self.skipped[number] {
                return Some(Action::Local(number));
            }
        }
        if self.under_way >= MOST_UNDER_WAY {
            return None;
        }
        if self.under_way == 0 && self.ready_tasks.is_empty() {
            let number = self.ready_alone.pop_front()?;
            self.complete(number);
            return Some(Action::Alone(number));
        }
        let (instruction, start) = self.ready_tasks.pop_front()?;
        let task = self.placement.instructions[instruction].task.as_ref().expect("it is a task");
        let (count, weight) = (task.count, task.weight);
        let end = count.min(start + task.elements_in_a_slice());
        if end < count {
            self.ready_tasks.push_front((instruction, end));
        }
        self.under_way += (end - start) * weight;
        Some(Action::Start(Slice { instruction, elements: start..end }))
    }

    /// The arrays whose last use is the action that has just been given.
    pub fn unused(&self) -> &[usize] {
        &self.unused
    }

    /// Before the end of an `unless` whose flag is set. An estimate skips nothing.
    pub fn skip(&mut self, instruction: usize) {
        self.skipped[instruction] = true;
    }

    pub fn end(&mut self, slice: &Slice) {
        let (count, weight) = self.size(slice.instruction);
        self.under_way -= slice.elements.len() * weight;
        if slice.elements.end == count {
            self.complete(slice.instruction);
        }
    }

    fn size(&self, instruction: usize) -> (usize, usize) {
        self.placement.instructions[instruction]
            .task
            .as_ref()
            .filter(|_| self.first_products.binary_search(&instruction).is_err())
            .map_or((0, 1), |task| (task.count, task.weight))
    }

    fn complete(&mut self, number: usize) {
        for operand in self.placement.instructions[number].op.operands() {
            self.uses_left[operand] -= 1;
            self.unused.extend((self.uses_left[operand] == 0).then_some(operand));
        }
        for user in std::mem::take(&mut self.users[number]) {
            self.missing_operands[user] -= 1;
            self.skipped[user] |= match &self.placement.instructions[user].op {
                PlacedOp::Listed(Op::Last { parts }) => self.skipped[parts[0]],
                _ => self.skipped[number],
            };
            match (self.missing_operands[user], self.size(user).0) {
                (0, _) if self.skipped[user] => self.ready_locals.push(Reverse(user)),
                (0, _) if self.placement.instructions[user].runs_alone() => {
                    self.ready_alone.push_back(user);
                }
                (0, 0) => self.ready_locals.push(Reverse(user)),
                (0, _) => self.ready_tasks.push_back((user, 0)),
                _ => {}
            }
        }
    }
}
