"""Parties as threads of the test, with invited contributors whose values are powers of two."""

import hashlib
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest

import cotally as mpc
from cotally import _engine
from cotally.lower.submissions import codes, files, shares
from cotally.party.invitations import Invitations

PAYS = {"mill": 1, "shop": 2, "bank": 4, "port": 8, "farm": 16}
PAY = mpc.Input(mpc.CLIENTS, mpc.Int(0, 999))


def total(pay):
    return {"total": pay.sum()}


class Survey:
    def __init__(self, root, parties="ab", inviting=None, program=None, saved_as=None):
        self.root, self.parties = root, [*parties]
        self.program = program or mpc.program({"pay": PAY}, parties=self.parties)(total)
        if saved_as:
            self.program.save(saved_as)
            self.program = mpc.load(saved_as)
        self.study, self.identities = self.program._declaration, {}
        with ExitStack() as held:
            for name in parties:
                end = held.enter_context(socket.create_server(("127.0.0.1", 0)))
                address = f"127.0.0.1:{end.getsockname()[1]}"
                self.identities[name] = _engine.Identity.create(root / name, name, address)
                self.inbox(name).mkdir()
        self.cards = [root / name / f"{name}.card" for name in parties]
        self.form = files.Form(self.study, "pay", [x.card for x in self.identities.values()])
        for name in parties if inviting is None else inviting:
            self.invite(name, *PAYS)

    def inbox(self, party):
        return self.root / party / "inbox"

    def invite(self, party, *names, revoke=False):
        Invitations(self.root / party, self.study).change(names, revoke)

    def codes(self, name, **instead):
        """Each party's for that contributor, or for the one that `instead` names."""
        found = []
        for party, identity in self.identities.items():
            known = Invitations(self.root / party, self.study).secrets
            if secret := known.get(instead.get(party, name)):
                found.append(codes.code_of(secret, files.program_digest(self.study), identity.card))
        return found

    def file(self, name, pay=None, time=None, limb=None, **instead):
        """`limb` takes the place of the value's first, as only a forger's can."""
        elements = files.layout_of(PAY, None).split([np.array([pay or PAYS.get(name, 512)])])
        elements[0] = elements[0] if limb is None else limb
        parts = dict(zip(self.parties, shares.split(elements, len(self.parties)), strict=True))
        program, cards = self.form.binding["program"], self.form.cards
        given = codes.secrets_by_party(self.codes(name, **instead), program, cards)
        made = files.Contribution("", None, parts, codes=given)
        with pytest.MonkeyPatch.context() as patch:
            if time is not None:
                patch.setattr(files, "time", SimpleNamespace(time_ns=lambda: time * 10**6))
            return self.form.write(made, None)

    def send(self, to, *names, **how):
        for name in names:
            file = self.file(name, **how)
            for party in to:
                self.put(party, f"{name}{how.get('time', '')}.sub", file)
        return file

    def put(self, party, name, file):
        (self.inbox(party) / name).write_bytes(file)

    def spliced(self, file, code):
        """What the first party can make of a file: its own envelope, with another code."""
        party, card = self.parties[0], self.form.cards[0]
        part = self.form.read("", file, [self.identities[party]]).parts[party]
        lines = b"".join(file.splitlines(keepends=True)[:2])
        envelope = card.envelope(lines, code.encode() + part)
        data = lines + envelope + file[len(lines + envelope) : -32]
        return data + hashlib.sha256(data).digest()

    def run(self, values=None, **options):
        """Each party's result or error, in their order. `self.plans` has what each approved."""
        self.plans = {party: [] for party in self.parties}

        def take_part(party):
            try:
                return self.program.party(
                    {"pay": self.inbox(party), **(values or {}).get(party, {})},
                    dir=self.root / party,
                    peers=self.cards,
                    listen=self.identities[party].card.address,
                    approve=lambda plan: self.plans[party].append(plan.summary()) or True,
                    timeout=30,
                    threads=1,
                    **options,
                )
            except mpc.Error as error:
                return error

        with ThreadPoolExecutor() as pool:
            return [*pool.map(take_part, self.parties)]
