//! Builds small programs with the installed GnuCOBOL, and runs them in every way.

mod fixture;
mod hosting;
