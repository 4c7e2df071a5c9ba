//! `keyq explain` and `keyq top`: asking a running operator what it is doing.

pub(crate) mod explain;
mod keyboard;
pub(crate) mod top;

use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::client::conn::http1;
use hyper::{Request, header};
use hyper_util::rt::TokioIo;
use serde::de::DeserializeOwned;
use tokio::net::TcpStream;

use crate::text::{Escaped, excerpt};

const PATIENCE: Duration = Duration::from_secs(10);
const LARGEST_ANSWER: usize = 16 << 20;

/// The operator to ask.
#[derive(Debug, clap::Args)]
struct Remote {
    /// Where the operator listens: its --listen, or a kubectl port-forward to it
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    address: String,
}

impl Remote {
    async fn ask<T: DeserializeOwned>(&self, route: &str) -> Result<T, String> {
        let address = self.address.trim_start_matches("http://").trim_end_matches('/');
        let stream = async {
            TcpStream::connect(address).await.map_err(|error| {
                format!("{error}. Is the operator running with --listen, and is --address right?")
            })
        };
        let answer = async { fetch(stream.await?, address, route).await };
        let answer = tokio::time::timeout(PATIENCE, answer).await;
        let answer = answer.unwrap_or_else(|_| Err(format!("no answer in {PATIENCE:?}").into()));
        answer.map_err(|error| format!("cannot ask the operator at {address}: {error}"))
    }
}

async fn fetch<T: DeserializeOwned>(
    stream: TcpStream,
    host: &str,
    route: &str,
) -> Result<T, Box<dyn std::error::Error + Send + Sync>> {
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let request = Request::get(route).header(header::HOST, host).body(String::new())?;
    let (head, body) = sender.send_request(request).await?.into_parts();
    let body = Limited::new(body, LARGEST_ANSWER).collect().await?.to_bytes();
    if !head.status.is_success() {
        let said = excerpt(String::from_utf8_lossy(&body).trim());
        return Err(format!("{}: {said}", head.status).into());
    }
    serde_json::from_slice(&body).map_err(|error| format!("it is not keyq: {error}").into())
}

/// A length of time in its largest whole unit.
fn age(seconds: f64) -> String {
    match seconds as u64 {
        0 => format!("{:.0}ms", (seconds * 1e3).floor()),
        whole @ ..120 => format!("{whole}s"),
        whole @ ..7200 => format!("{}m", whole / 60),
        whole => format!("{}h", whole / 3600),
    }
}

/// Rows of cells as aligned columns, each line indented by `indent`.
fn table(indent: &str, rows: &[Vec<String>]) -> String {
    let escape = |row: &Vec<String>| row.iter().map(|cell| Escaped(cell).to_string()).collect();
    let rows: Vec<Vec<String>> = rows.iter().map(escape).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(n, cell)| format!("{cell:0$}  ", width(n)));
        format!("{indent}{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
