#![cfg(test)]

mod blue_green;
mod objects;
mod planning;
mod takeover;
