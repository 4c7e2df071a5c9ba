//! A TCP relay in front of the test's API server, which can cut or stall its connections.

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use keyq_testkit::Cluster;

pub struct Proxy {
    pub url: String,
    /// Whether traffic flows. Any change ends the connections that are open.
    open: watch::Sender<bool>,
    _task: AbortOnDropHandle<()>,
}

impl Proxy {
    pub async fn new(cluster: &Cluster) -> Self {
        let server = cluster.config().cluster_url.authority().unwrap().to_string();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let (open, state) = watch::channel(true);
        let task = tokio::spawn(async move {
            let mut relays = JoinSet::new();
            loop {
                let (client, _) = listener.accept().await.unwrap();
                relays.spawn(relay(client, server.clone(), state.clone()));
                while relays.try_join_next().is_some() {}
            }
        });
        Self { url, open, _task: AbortOnDropHandle::new(task) }
    }

    /// Drops every connection. New ones work.
    pub fn cut(&self) {
        self.open.send_replace(true);
    }

    /// Drops every connection, and leaves new ones unanswered until the next [`cut`](Self::cut).
    pub fn stall(&self) {
        self.open.send_replace(false);
    }
}

async fn relay(mut client: TcpStream, server: String, mut state: watch::Receiver<bool>) {
    let open = *state.borrow_and_update();
    let traffic = async {
        if !open {
            std::future::pending::<()>().await;
        }
        let mut server = TcpStream::connect(server).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        copy_bidirectional(&mut client, &mut server).await
    };
    tokio::select! {
        _ = traffic => {}
        _ = state.changed() => {}
    }
}
