//! The key that ends `keyq top`.

use std::io::{self, IsTerminal, Read};

use tokio_util::sync::CancellationToken;

/// While this lives, a terminal hands over each key as it is pressed.
pub(super) struct Keyboard {
    #[cfg(unix)]
    before: Option<termios::Termios>,
}

impl Keyboard {
    /// Cancels `quit` when `q` is read.
    pub fn listen(quit: CancellationToken) -> Self {
        // With its output redirected it may be in the background, where a read would suspend it.
        let listens = io::stdout().is_terminal() || !io::stdin().is_terminal();
        let keyboard = Self {
            #[cfg(unix)]
            before: listens.then(key_by_key).and_then(Result::ok),
        };
        if listens {
            std::thread::spawn(move || {
                let mut keys = io::stdin().lock().bytes().map_while(Result::ok);
                if keys.any(|key| key.eq_ignore_ascii_case(&b'q')) {
                    quit.cancel();
                }
            });
        }
        keyboard
    }
}

/// Gives the settings as they were. It fails if standard input is no terminal.
#[cfg(unix)]
fn key_by_key() -> io::Result<termios::Termios> {
    let before = termios::Termios::from_fd(0)?;
    let mut wanted = before;
    wanted.c_lflag &= !(termios::ICANON | termios::ECHO);
    wanted.c_cc[termios::VMIN] = 1;
    termios::tcsetattr(0, termios::TCSANOW, &wanted).map(|()| before)
}

#[cfg(unix)]
impl Drop for Keyboard {
    fn drop(&mut self) {
        // If this fails, the terminal has gone.
        _ = self.before.map(|before| termios::tcsetattr(0, termios::TCSANOW, &before));
    }
}
