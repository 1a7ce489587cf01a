//! Parties on threads, one of which may cheat by altering what it sends. Test builds only.

use std::borrow::Cow;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use algebra::Field;
use bytemuck::{Pod, bytes_of, cast_slice_mut, pod_read_unaligned};
use transport::memory;

use crate::{Abort, Channels, Check, Mesh, PartyList, Step};

/// A message on its way out.
pub struct Message<'a> {
    /// How many messages this rule has seen before.
    pub number: usize,
    pub bytes: &'a mut Vec<u8>,
    /// Of the values that it is an array of.
    pub value_bytes: usize,
}

/// `COTALLY_WITHOUT` names a check that tests are to run without, to show that one of them fails.
pub(crate) fn is_removed(check: Check) -> bool {
    std::env::var("COTALLY_WITHOUT").is_ok_and(|text| text == check.0)
}

impl Message<'_> {
    /// Adds to the element at `index`.
    pub fn shift<F: Field>(&mut self, index: usize, by: F) {
        let bytes = &mut self.bytes[index * F::BYTES..][..F::BYTES];
        let shifted = pod_read_unaligned::<F>(bytes) + by;
        bytes.copy_from_slice(bytes_of(&shifted));
    }
}

struct Rule {
    step: Step,
    to: Option<usize>,
    alter: Box<dyn FnMut(Message) + Send>,
    seen: usize,
    altered: bool,
}

#[derive(Default)]
pub(crate) struct Script {
    rules: Vec<Rule>,
    sent: Vec<Step>,
    pub spy: Option<Spy>,
}

/// Sees every message with its recipient, and before that with none if it is for all alike.
pub(crate) type Spy = Box<dyn FnMut(Step, Option<usize>, Message) + Send>;

pub(crate) type Tamperer = Arc<Mutex<Script>>;

impl Mesh {
    /// For another run of the same party, under the same rules.
    pub fn beside(&self, transport: Box<dyn crate::Transport>) -> Self {
        let mut mesh = Self::new(transport, self.party_list.clone());
        mesh.tamperer.clone_from(&self.tamperer);
        mesh
    }

    pub(crate) fn tampered<'a>(
        &self,
        step: Step,
        to: Option<usize>,
        bytes: &'a [u8],
        value_bytes: usize,
    ) -> Cow<'a, [u8]> {
        let mut message = Cow::Borrowed(bytes);
        if let Some(tamperer) = &self.tamperer {
            let mut script = tamperer.lock().unwrap();
            script.sent.extend(to.map(|_| step));
            if let Some(spy) = &mut script.spy {
                spy(step, to, Message { number: 0, bytes: message.to_mut(), value_bytes });
            }
            for rule in script.rules.iter_mut().filter(|rule| (rule.step, rule.to) == (step, to)) {
                (rule.alter)(Message { number: rule.seen, bytes: message.to_mut(), value_bytes });
                rule.seen += 1;
                rule.altered |= *message != *bytes;
            }
        }
        message
    }

    pub(crate) fn tamper_in_place<T: Pod>(&self, step: Step, values: &mut [T]) {
        let bytes = cast_slice_mut(values);
        if let Cow::Owned(altered) = self.tampered(step, None, bytes, size_of::<T>()) {
            bytes.copy_from_slice(&altered);
        }
    }
}

pub struct World {
    pub(crate) scripts: Vec<Tamperer>,
    cheater: Option<usize>,
    timeout: Duration,
}

impl World {
    pub fn new(parties: usize) -> Self {
        let scripts = (0..parties).map(|_| Tamperer::default()).collect();
        Self { scripts, cheater: None, timeout: Duration::from_secs(120) }
    }

    pub fn parties(&self) -> usize {
        self.scripts.len()
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Marks the party that cheats, for a test in which it runs other code than the rest.
    pub fn cheater(self, cheater: usize) -> Self {
        Self { cheater: Some(cheater), ..self }
    }

    /// Alters what `cheater` sends to all alike. It goes on as if it had meant the altered message.
    pub fn tamper(
        self,
        cheater: usize,
        step: Step,
        alter: impl FnMut(Message) + Send + 'static,
    ) -> Self {
        self.add_rule(cheater, step, None, Box::new(alter))
    }

    /// Alters what `cheater` sends to `victim` alone.
    pub fn tamper_towards(
        self,
        cheater: usize,
        victim: usize,
        step: Step,
        alter: impl FnMut(Message) + Send + 'static,
    ) -> Self {
        self.add_rule(cheater, step, Some(victim), Box::new(alter))
    }

    /// Collects what `from` sends to `to` in that step.
    pub fn overhear(&self, from: usize, to: usize, step: Step) -> Receiver<Vec<u8>> {
        let (sender, heard) = mpsc::channel();
        let alter = Box::new(move |message: Message| drop(sender.send(message.bytes.clone())));
        let rule = Rule { step, to: Some(to), alter, seen: 0, altered: true };
        self.scripts[from].lock().unwrap().rules.push(rule);
        heard
    }

    fn add_rule(
        self,
        cheater: usize,
        step: Step,
        to: Option<usize>,
        alter: Box<dyn FnMut(Message) + Send>,
    ) -> Self {
        let rule = Rule { step, to, alter, seen: 0, altered: false };
        self.scripts[cheater].lock().unwrap().rules.push(rule);
        self.cheater(cheater)
    }

    /// Runs `protocol` as each party, on a mesh that has agreed on a run.
    pub fn run<T: Send>(self, protocol: impl Fn(&mut Mesh) -> Result<T, Abort> + Sync) -> Run<T> {
        self.run_with_channels(|mesh, _| mesh.agree(&[]).and_then(|()| protocol(mesh)))
    }

    /// Runs `protocol` as each party, from before the agreement.
    pub fn run_with_channels<T: Send>(
        self,
        protocol: impl Fn(&mut Mesh, &mut dyn Channels) -> Result<T, Abort> + Sync,
    ) -> Run<T> {
        self.run_owning(|mut mesh, mut channels| {
            protocol(&mut mesh, &mut *channels).inspect_err(|cause| mesh.abandon(cause))
        })
    }

    /// As [`World::run_with_channels`], for a protocol that closes the mesh itself.
    pub fn run_owning<T: Send>(
        self,
        protocol: impl Fn(Mesh, Box<dyn Channels>) -> Result<T, Abort> + Sync,
    ) -> Run<T> {
        let names: Vec<String> = (0..self.scripts.len()).map(|i| format!("party{i}")).collect();
        let party = |me: usize, mut channels: memory::MemoryChannels| {
            let (names, timeout) = (names.clone(), Some(self.timeout));
            let mut mesh = Mesh::new(
                channels.open()?,
                PartyList { names, me, timeout, control: Arc::default() },
            );
            mesh.tamperer = Some(Arc::clone(&self.scripts[me]));
            protocol(mesh, Box::new(channels))
        };
        let results = thread::scope(|scope| {
            let channels = memory::channels(names.len()).into_iter().enumerate();
            let threads: Vec<_> =
                channels.map(|(me, channels)| scope.spawn(move || party(me, channels))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        for script in &self.scripts {
            for rule in &script.lock().unwrap().rules {
                assert!(rule.altered, "no message of the step {:?} was altered", rule.step.name());
            }
        }
        Run { results, world: self }
    }
}

pub struct Run<T> {
    pub results: Vec<Result<T, Abort>>,
    world: World,
}

impl<T> Run<T> {
    /// Every party's result, where all must have one.
    pub fn values(self) -> Vec<T> {
        Abort::gather(self.results).unwrap()
    }

    /// The steps of all messages that `party` sent, in order.
    pub fn sent_by(&self, party: usize) -> Vec<Step> {
        self.world.scripts[party].lock().unwrap().sent.clone()
    }

    /// Why each honest party stopped, where all must have.
    #[track_caller]
    pub fn honest_aborts(&self) -> Vec<Abort> {
        let honest = (0..self.results.len()).filter(|&party| Some(party) != self.world.cheater);
        let abort = |party: usize| self.results[party].as_ref().err().cloned();
        honest.map(|party| abort(party).expect("an honest party got a result")).collect()
    }

    /// No honest party got a result, and `check` is the one check that any of them saw fail.
    #[track_caller]
    pub fn assert_caught(&self, check: Check) {
        let aborts = self.honest_aborts();
        let mut direct = aborts.iter().filter(|abort| abort.rank() > 3).peekable();
        assert!(direct.peek().is_some(), "no check failed: {aborts:?}");
        let culprit =
            Abort::Culprit { peer: format!("party{}", self.world.cheater.unwrap()), check };
        let expected = [Abort::Cheating(check), culprit];
        assert!(direct.all(|abort| expected.contains(abort)), "not {check:?}: {aborts:?}");
    }
}
