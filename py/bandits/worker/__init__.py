"""The browser worker's side of the protocol with a page: messages, sessions and delegation."""
