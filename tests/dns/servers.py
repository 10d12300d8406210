"""A small DNS tree on loopback: authoritative servers that can misbehave, and a resolver that records its questions."""

import contextlib
import selectors
import socket
import threading

import dns.flags
import dns.message
import dns.name
import dns.query
import dns.rcode
import dns.resolver
import dns.rrset

from firstup.dns.network import Network

_ADDRESSES = [f"127.0.9.{number}" for number in range(1, 9)]
NEGATIVE_TTL = 900
API, NEW, OLD = "api.shop.test", "192.0.2.1", "192.0.2.99"
IN_SYNC = "Route 53 reports the change INSYNC"


class Server:
    """`records` maps a name and a type to values. `mode` is ok, silent, lame, cache, tcp-only or no-edns."""

    def __init__(self, host, address, zone):
        self.host, self.address, self.zone = host, address, zone
        self.records, self.children, self.asked = {}, {}, []
        self.mode, self.drops, self.ttl = "ok", 0, 60

    def reply(self, query, *, is_tcp):
        name, kind = query.question[0].name.to_text(omit_final_dot=True), query.question[0].rdtype.name
        self.asked.append((name, kind, is_tcp))
        if self.drops or self.mode == "silent" or (self.mode == "tcp-only" and not is_tcp):
            self.drops = max(self.drops - 1, 0)
            return None
        reply = dns.message.make_response(query, recursion_available=self.mode == "cache")
        if self.mode == "lame" or (self.mode == "no-edns" and query.edns >= 0):
            reply.set_rcode(dns.rcode.REFUSED if self.mode == "lame" else dns.rcode.FORMERR)
        elif child := next((zone for zone in self.children if f".{name}".endswith(f".{zone}")), None):
            reply.authority.append(self._rrset(child, "NS", [f"{one.host}." for one in self.children[child]]))
        else:
            reply.flags |= 0 if self.mode == "cache" else dns.flags.AA
            self._answer(reply, name, kind)
        return reply

    def _answer(self, reply, name, kind):
        owners = {owner for owner, _ in self.records}
        owner = name if name in owners else f"*.{name.partition('.')[2]}"
        if target := self.records.get((owner, "CNAME")):
            reply.answer.append(self._rrset(name, "CNAME", [f"{target[0]}."]))
            if self.mode == "cache" and kind != "CNAME":
                self._answer(reply, target[0], kind)
        elif values := self.records.get((owner, kind)):
            reply.answer.append(self._rrset(name, kind, values))
        else:
            reply.set_rcode(dns.rcode.NOERROR if owner in owners else dns.rcode.NXDOMAIN)
            start = f"ns. admin. 1 1 1 1 {NEGATIVE_TTL}"
            reply.authority.append(dns.rrset.from_text(f"{self.zone}.", self.ttl, "IN", "SOA", start))

    def _rrset(self, name, kind, values):
        return dns.rrset.from_text_list(dns.name.from_text(name), self.ttl, "IN", kind, values)


class Tree:
    """The top-level domain `test`, with `shop.test` on three servers and `cdn.test` on two."""

    def __init__(self):
        addresses = iter(_ADDRESSES)
        self.resolver = Server("resolver", next(addresses), "")
        self.top = Server("ns.nic.test", next(addresses), "test")
        self.shop = [Server(f"ns{number}.host.test", next(addresses), "shop.test") for number in (1, 2, 3)]
        self.cdn = [Server(f"ns{number}.host.test", next(addresses), "cdn.test") for number in (4, 5)]
        self.top.children = {"shop.test": self.shop, "cdn.test": self.cdn}
        self.authorities = [self.top, *self.shop, *self.cdn]
        self.resolver.mode = "cache"
        self.resolver.records = {(one.host, "A"): [one.address] for one in self.authorities}
        self.resolver.records["test", "NS"] = ["ns.nic.test."]
        self._stopped = threading.Event()

    def publish(self, name, kind, *values):
        for server in self.shop if name.endswith("shop.test") else self.cdn:
            server.records[name, kind] = list(values)

    def cache_heard_of(self, word):
        return any(word in name for name, _, _ in self.resolver.asked)

    def network(self):
        resolver = dns.resolver.Resolver(configure=False)
        resolver.port, resolver.nameservers = self.port, [self.resolver.address]
        return Network(resolver, self.port)

    @contextlib.contextmanager
    def running(self):
        while True:
            with contextlib.ExitStack() as sockets, selectors.DefaultSelector() as listeners:
                try:
                    self._listen(sockets, listeners)
                except OSError:  # Another test has this port on one of the addresses.
                    continue
                thread = threading.Thread(target=self._serve, args=[listeners])
                thread.start()
                try:
                    yield self
                finally:
                    self._stopped.set()
                    thread.join()
                return

    def _listen(self, sockets, listeners):
        self.port = 0
        for server in (self.resolver, *self.authorities):
            stream = sockets.enter_context(socket.create_server((server.address, self.port)))
            self.port = stream.getsockname()[1]
            datagrams = sockets.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            datagrams.bind((server.address, self.port))
            for listener in (stream, datagrams):
                listeners.register(listener, selectors.EVENT_READ, server)

    def _serve(self, listeners):
        while not self._stopped.is_set():
            for (listener, _, _, server), _ in listeners.select(0.02):
                if listener.type == socket.SOCK_DGRAM:
                    packet, client = listener.recvfrom(4096)
                    if reply := server.reply(dns.message.from_wire(packet), is_tcp=False):
                        listener.sendto(reply.to_wire(max_size=512, prefer_truncation=True), client)
                    continue
                with listener.accept()[0] as connection, contextlib.suppress(OSError, EOFError):
                    if reply := server.reply(dns.query.receive_tcp(connection)[0], is_tcp=True):
                        dns.query.send_tcp(connection, reply.to_wire(max_size=65535))
