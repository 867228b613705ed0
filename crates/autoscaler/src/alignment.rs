//! Choosing a parallelism that shares out partitions or key groups well.

use std::ops::RangeInclusive;

use crate::Event;
use crate::job::Vertex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alignment {
    Off,
    On {
        /// Only a divisor will do.
        even: bool,
        /// With nothing suitable above the wanted parallelism, look below it, as the deprecated key's modes do.
        falls_back: bool,
    },
}

impl Alignment {
    pub const BALANCED: Self = Self::On { even: false, falls_back: false };

    /// `None` for a name that only a plugin could have.
    pub fn named(mode: Option<&str>, deprecated: Option<&str>) -> Option<Self> {
        match (mode, deprecated) {
            (Some("BALANCED"), _) | (None, None) => Some(Self::BALANCED),
            (Some("EVENLY_SPREAD"), _) => Some(Self::On { even: true, falls_back: false }),
            (Some("OFF"), _) => Some(Self::Off),
            (Some(_), _) => None,
            (None, Some(mode)) => {
                Some(Self::On { even: !mode.eq_ignore_ascii_case("MAXIMIZE_UTILISATION"), falls_back: true })
            }
        }
    }

    pub(crate) fn apply(
        self,
        vertex: &Vertex,
        wanted: u32,
        limits: &RangeInclusive<u32>,
        events: &mut Vec<Event>,
    ) -> u32 {
        let (Self::On { even, falls_back }, Some(shards)) = (self, vertex.shards()) else { return wanted };
        let current = vertex.parallelism;
        if wanted == current {
            return wanted;
        }
        let top = shards.min(if wanted < current { current } else { *limits.end() });
        let suits = |count: &u32| shards.is_multiple_of(*count) || (!even && shards / count < shards / wanted);
        if let Some(aligned) = (wanted..=top).find(suits) {
            return aligned;
        }
        let limited = if wanted > shards {
            // A subtask with no partition would be idle, so this holds even if it turns growth into shrinking.
            shards.max(*limits.start())
        } else {
            let below = (1..wanted).rev().find(|count| falls_back && shards / count > shards / wanted);
            let Some(below) = below else { return wanted };
            let limited = (below + u32::from(!shards.is_multiple_of(below))).max(*limits.start());
            if limited.cmp(&current) == wanted.cmp(&current) { limited } else { current }
        };
        if falls_back && limited != wanted {
            let id = &vertex.id;
            let message = format!(
                "Vertex {id} is held to {limited} of the {wanted} subtasks that it needs, to suit its {shards} partitions \
                 or key groups"
            );
            events.push(Event { key: Some(id.clone()), ..Event::warning("ScalingLimited", message) });
        }
        limited
    }
}
