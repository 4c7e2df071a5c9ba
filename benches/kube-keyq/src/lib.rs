//! keyq's operators as subjects.
