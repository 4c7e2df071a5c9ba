//! Reading an operator's HTTP routes.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// The status and the body.
pub async fn get(address: &str, route: &str) -> (u16, String) {
    get_as(address, address, route).await
}

/// As [`get`], but as a proxy on the operator's machine would pass on a request for `host`.
pub async fn get_as(address: &str, host: &str, route: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).await.unwrap();
    let request = format!("GET {route} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
}

/// The sum of the samples that match `query`: a name, then any texts that its labels contain.
pub async fn metric(address: &str, query: &str) -> f64 {
    let (_, page) = get(address, "/metrics").await;
    let (name, labels) = query.split_once(' ').unwrap_or((query, ""));
    let samples = page.lines().filter(|line| line.split(['{', ' ']).next() == Some(name));
    let samples = samples.filter(|line| labels.split(' ').all(|label| line.contains(label)));
    let values = samples.map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap());
    values.reduce(|a, b| a + b).unwrap_or_else(|| panic!("no {query} in:\n{page}"))
}
