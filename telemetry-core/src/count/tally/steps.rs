//! Reads a tally's tape by steps that were worked out beforehand, since a host waits for this.

use telemetry_format::Scalar;

use crate::shape::Token;
use crate::table::{Name, Node};

/// What a value leads to: a counter's position, or a part of a group's number. 0 is for nothing.
type Target = usize;

/// What a tally does with one key.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// The position of its first counter.
    Values(usize),
    /// A group's number has a digit for each of these: 0 if it is left out, else 1 more than the
    /// value's position.
    By { weight: usize, base: usize },
    /// The position of its totals, and of its histogram's first counter.
    Number {
        total: usize,
        histogram: Option<usize>,
    },
}

pub(super) enum Step {
    /// Booleans in a row, each with the targets of false and true.
    Flags(Vec<[Target; 2]>),
    /// The targets of the listed values and of any other, and the steps of each payload if any has one.
    Choice(Box<[Target]>, Target, Box<[Vec<Step>]>),
    /// Unsigned integers without a histogram in a row, each with the position of its totals.
    Unsigned(Vec<usize>),
    /// Any other number, with that position and its histogram's first counter.
    Number(usize, Option<usize>),
    Present(Target),
    /// The target of `None`, and the steps of `Some`.
    Option(Target, Vec<Step>),
}

/// Takes what the steps find.
pub(super) trait Visitor {
    fn target(&mut self, target: Target);

    fn unsigned(&mut self, _total: usize, _number: u64) {}

    fn number(&mut self, _total: usize, _histogram: Option<usize>, _number: Token) {}
}

/// `aim` has a key's role and a value's position: 0 is null, and the others are in the manifest's order.
pub(super) fn of(node: &Node, roles: &[Role], aim: fn(Role, usize) -> Target) -> Vec<Step> {
    let target = |slot: usize, position| aim(roles[slot], position);
    let named = |slot, name: &Name| {
        name.position
            .map_or(0, |position| target(slot, 1 + position))
    };
    vec![match node {
        Node::Scalar(slot, Scalar::Bool) => Step::Flags(vec![[target(*slot, 1), target(*slot, 2)]]),
        Node::Scalar(slot, scalar) => match (roles[*slot], scalar) {
            (
                Role::Number {
                    total,
                    histogram: None,
                },
                Scalar::Unsigned { .. } | Scalar::Count,
            ) => Step::Unsigned(vec![total]),
            (Role::Number { total, histogram }, _) => Step::Number(total, histogram),
            _ => Step::Choice([].into(), 0, [].into()),
        },
        Node::Present(slot) => Step::Present(target(*slot, 2)),
        Node::Choice { slot, names, other } => {
            let other = other.as_ref().map_or(0, |name| named(*slot, name));
            Step::Choice(
                names.iter().map(|name| named(*slot, name)).collect(),
                other,
                [].into(),
            )
        }
        Node::Enum { slot, variants } => {
            let mut payloads: Vec<_> = variants
                .iter()
                .map(|(_, payload)| of(payload, roles, aim))
                .collect();
            while payloads.pop_if(|steps| steps.is_empty()).is_some() {}
            Step::Choice(
                variants
                    .iter()
                    .map(|(name, _)| named(*slot, name))
                    .collect(),
                0,
                payloads.into(),
            )
        }
        Node::Option { own, inner } => {
            let unset = own.map_or(0, |own| target(own.slot, own.presence.into()));
            Step::Option(unset, of(inner, roles, aim))
        }
        Node::Group(nodes) => {
            let mut steps = Vec::new();
            for step in nodes.iter().flat_map(|node| of(node, roles, aim)) {
                match (steps.last_mut(), step) {
                    (Some(Step::Flags(row)), Step::Flags(more)) => row.extend(more),
                    (Some(Step::Unsigned(row)), Step::Unsigned(more)) => row.extend(more),
                    (_, step) => steps.push(step),
                }
            }
            return steps;
        }
        // A tally with such a field does not compile.
        Node::Sequence(_) => return Vec::new(),
    }]
}

impl Step {
    /// Whether any value has a target.
    pub(super) fn has_target(&self) -> bool {
        let any = |steps: &Vec<Self>| steps.iter().any(Self::has_target);
        match self {
            Self::Flags(row) => row.as_flattened().iter().any(|target| *target > 0),
            Self::Choice(targets, _, payloads) => {
                targets.iter().any(|target| *target > 0) || payloads.iter().any(any)
            }
            Self::Unsigned(_) | Self::Number(..) => false,
            Self::Present(target) => *target > 0,
            Self::Option(unset, inner) => *unset > 0 || any(inner),
        }
    }
}

pub(super) fn run<'a>(
    steps: &[Step],
    mut tape: &'a [Token],
    visitor: &mut impl Visitor,
) -> Option<&'a [Token]> {
    for step in steps {
        match step {
            Step::Flags(row) => {
                for (targets, token) in row.iter().zip(tape.split_off(..row.len())?) {
                    visitor.target(targets[token.word() as usize & 1]);
                }
            }
            Step::Choice(targets, other, payloads) => match *tape.split_off_first()? {
                Token::Index(position) => {
                    visitor.target(*targets.get(position)?);
                    if let Some(payload) = payloads.get(position) {
                        tape = run(payload, tape, visitor)?;
                    }
                }
                Token::Unlisted => visitor.target(*other),
                _ => {}
            },
            Step::Unsigned(row) => {
                for (total, token) in row.iter().zip(tape.split_off(..row.len())?) {
                    visitor.unsigned(*total, token.word());
                }
            }
            Step::Number(total, histogram) => {
                visitor.number(*total, *histogram, *tape.split_off_first()?)
            }
            Step::Present(target) => visitor.target(*target),
            Step::Option(unset, inner) => match tape.split_off_first()? {
                Token::Set => tape = run(inner, tape, visitor)?,
                _ => visitor.target(*unset),
            },
        }
    }
    Some(tape)
}
