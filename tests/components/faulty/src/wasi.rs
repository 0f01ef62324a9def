//! Asks WASI itself for things, and fails with a report of what it got.

use std::mem::forget;

use libremodular_sdk::{Failure, Result};
use wasip2::cli::{environment, exit, stderr, stdin, stdout};
use wasip2::clocks::monotonic_clock::subscribe_duration;
use wasip2::filesystem::preopens;
use wasip2::random::random;
use wasip2::sockets::instance_network::instance_network;
use wasip2::sockets::network::{ErrorCode, IpAddressFamily, IpSocketAddress, Ipv4SocketAddress};
use wasip2::sockets::{ip_name_lookup, tcp_create_socket, udp_create_socket};

pub fn ask(what: &str, argument: &str) -> Result<()> {
    let number = || argument.parse::<u64>().expect("a number");
    let got = match what {
        "files" => format!("{:?}", preopens::get_directories()),
        "environment" => format!("{:?}", environment::get_environment()),
        "arguments" => format!("{:?}", environment::get_arguments()),
        "stdin" => format!("{:?}", stdin::get_stdin().read(100).ok()),
        "tcp" => verdict(connect(number() as u16)),
        "udp" => verdict(send(number() as u16)),
        "lookup" => verdict(ip_name_lookup::resolve_addresses(
            &instance_network(),
            argument,
        )),
        "random" => random::get_random_bytes(number()).len().to_string(),
        "print" => {
            for stream in [stdout::get_stdout(), stderr::get_stderr()] {
                let _ = stream.blocking_write_and_flush(argument.as_bytes());
            }
            return Ok(());
        }
        "zeroes" => format!("{:?}", stdout::get_stdout().write_zeroes(number()).ok()),
        "sleep" => format!("{:?}", subscribe_duration(u64::MAX / 2).block()),
        "hoard" => {
            (0..number()).for_each(|_| forget(stdout::get_stdout()));
            "them all".into()
        }
        "exit" => format!("{:?}", exit::exit(Ok(()))),
        _ => panic!("no such question: {what}"),
    };
    Err(Failure::Failed(format!("WASI gave {got}")))
}

fn verdict<T>(result: std::result::Result<T, ErrorCode>) -> String {
    result.map_or("a refusal", |_| "way").into()
}

fn loopback(port: u16) -> IpSocketAddress {
    IpSocketAddress::Ipv4(Ipv4SocketAddress {
        port,
        address: (127, 0, 0, 1),
    })
}

fn connect(port: u16) -> std::result::Result<(), ErrorCode> {
    let socket = tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4)?;
    socket.start_connect(&instance_network(), loopback(port))?;
    socket.subscribe().block();
    socket.finish_connect().map(drop)
}

fn send(port: u16) -> std::result::Result<(), ErrorCode> {
    let socket = udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4)?;
    socket.start_bind(&instance_network(), loopback(0))?;
    socket.finish_bind()?;
    let (_incoming, outgoing) = socket.stream(Some(loopback(port)))?;
    outgoing.subscribe().block();
    outgoing.check_send()?;
    let datagram = wasip2::sockets::udp::OutgoingDatagram {
        data: b"x".into(),
        remote_address: None,
    };
    outgoing.send(&[datagram]).map(drop)
}
