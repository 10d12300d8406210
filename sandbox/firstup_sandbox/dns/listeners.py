"""DNS on the wire: each authoritative server on its own address, and the recursion behind the caching resolver."""

import contextlib
import selectors
import socket
from functools import partial

import dns.exception
import dns.flags
import dns.message
import dns.query
import dns.rcode
import dns.rrset

from firstup_sandbox.core.name_server import NameServer, Verdict
from firstup_sandbox.core.world import World
from firstup_sandbox.core.zones import ADDRESSES, RecordSet, canonical
from firstup_sandbox.layout import NAME_SERVER_ADDRESS

_PORT = 53
_PLAIN_PAYLOAD = 512
_TCP_SECONDS = 10
_RCODES = {"missing": dns.rcode.NXDOMAIN, "refused": dns.rcode.REFUSED}


def start_name_servers(world: World) -> None:
    listeners = selectors.DefaultSelector()
    for server, address in [*ADDRESSES.items(), (None, NAME_SERVER_ADDRESS)]:
        datagrams = socket.socket(type=socket.SOCK_DGRAM)
        datagrams.bind((address, _PORT))
        listeners.register(datagrams, selectors.EVENT_READ, partial(_on_datagram, world.names, server, datagrams))
        streams = socket.create_server((address, _PORT))
        listeners.register(streams, selectors.EVENT_READ, partial(_on_connection, world, server, streams))

    def serve() -> None:
        while True:
            for ready, _ in listeners.select():
                ready.data()

    world.background(serve)


def _on_datagram(names: NameServer, server: str | None, listener: socket.socket) -> None:
    with contextlib.suppress(dns.exception.DNSException, OSError):
        packet, client = listener.recvfrom(4096)
        query = dns.message.from_wire(packet)
        if reply := _reply(names, server, query):
            room = max(query.payload if query.edns >= 0 else 0, _PLAIN_PAYLOAD)
            listener.sendto(reply.to_wire(max_size=room, prefer_truncation=True), client)


def _on_connection(world: World, server: str | None, listener: socket.socket) -> None:
    def handle_connection(connection: socket.socket) -> None:
        with connection, contextlib.suppress(dns.exception.DNSException, OSError, EOFError):
            connection.settimeout(_TCP_SECONDS)
            while reply := _reply(world.names, server, dns.query.receive_tcp(connection)[0]):
                dns.query.send_tcp(connection, reply.to_wire(max_size=65535))

    world.background(partial(handle_connection, listener.accept()[0]))


def _reply(names: NameServer, server: str | None, query: dns.message.Message) -> dns.message.Message | None:
    """`server` is None for the recursion."""
    if not query.question or query.flags & dns.flags.QR or (server and names.faults[server] == "silent"):
        return None
    name, kind = canonical(query.question[0].name.to_text()), query.question[0].rdtype.name
    verdict = names.ask(server, name, kind) if server else names.resolve(name, kind)
    reply = dns.message.make_response(query, recursion_available=server is None)
    reply.set_rcode(_RCODES.get(verdict.kind, dns.rcode.NOERROR))
    if verdict.kind not in ("referral", "refused"):
        reply.flags |= dns.flags.AA
    _fill(reply, verdict, names)
    return reply


def _fill(reply: dns.message.Message, verdict: Verdict, names: NameServer) -> None:
    def rrset(name: str, kind: str, record: RecordSet) -> dns.rrset.RRset:
        values = [f"{value}." if kind in ("CNAME", "NS") else value for value in record.values]
        return dns.rrset.from_text_list(f"{name}.", names.scaled(record.ttl), "IN", kind, values)

    reply.answer += [rrset(*row) for row in verdict.rows]
    if (zone := verdict.zone) is None or verdict.kind == "answer":
        return
    if verdict.kind == "referral":
        reply.authority.append(rrset(zone.name, "NS", RecordSet(zone.servers, 172_800)))
    else:
        start = f"{zone.servers[0]}. hostmaster.invalid. 1 7200 900 1209600 {names.scaled(zone.negative_ttl)}"
        reply.authority.append(rrset(zone.name, "SOA", RecordSet((start,), zone.negative_ttl)))
