//! The one typed API that every front end calls.
