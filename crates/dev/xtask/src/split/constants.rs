//! Which constants the first module can do without. The linker gives each its own data segment.
//! Like a conservative garbage collector, this takes any number that could be an address for one.

use std::collections::BTreeSet;

use walrus::ir::{self, BinaryOp, Instr, InstrLocId, Value, Visitor};
use walrus::{ConstExpr, DataKind, Module};

/// The compiler folds `TABLE[index - 1]` into an address before the table, and counts a loop up to
/// one after it.
const FOLDED_BYTES: u64 = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Segment {
    pub(super) address: u64,
    pub(super) bytes: Vec<u8>,
}

impl Segment {
    fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        let aligned = self.bytes.get((self.address.wrapping_neg() % 4) as usize..);
        let (words, _) = aligned.unwrap_or_default().as_chunks();
        words.iter().map(|word| u32::from_le_bytes(*word).into())
    }
}

/// Each number in the code, with how far outside its constant it may point. Any may be an end.
#[derive(Default)]
struct Numbers {
    found: BTreeSet<(u64, u64)>,
    just_pushed: Option<u64>,
}

impl<'a> Visitor<'a> for Numbers {
    fn visit_instr(&mut self, instruction: &'a Instr, _: &'a InstrLocId) {
        let before = self.just_pushed.take();
        let indexed = match instruction {
            Instr::Const(ir::Const { value: Value::I32(number) }) => {
                self.found.insert((*self.just_pushed.insert(number.cast_unsigned().into()), 1));
                None
            }
            Instr::Const(ir::Const { value: Value::I64(pair) }) => {
                self.found.extend([(*pair as u64 >> 32, 1), (u64::from(*pair as u32), 1)]);
                None
            }
            Instr::Binop(ir::Binop { op: BinaryOp::I32Add }) => before,
            Instr::Load(ir::Load { arg, .. }) | Instr::Store(ir::Store { arg, .. }) => {
                Some(arg.offset)
            }
            _ => None,
        };
        self.found.extend(indexed.map(|number| (number, FOLDED_BYTES)));
    }
}

/// The segments that this module's code may reach, and the rest.
pub(super) fn divide(module: &Module) -> (Vec<Segment>, Vec<Segment>) {
    let mut numbers = Numbers::default();
    for (_, function) in module.funcs.iter_local() {
        ir::dfs_in_order(&mut numbers, function, function.entry_block());
    }
    let segment = |data: &walrus::Data| match data.kind {
        DataKind::Active { offset: ConstExpr::Value(Value::I32(address)), .. } => {
            Segment { address: address.cast_unsigned().into(), bytes: data.value.clone() }
        }
        _ => unreachable!("without threads, every segment has a fixed address"),
    };
    divide_segments(module.data.iter().map(segment).collect(), numbers.found)
}

fn divide_segments(
    mut all: Vec<Segment>,
    in_code: BTreeSet<(u64, u64)>,
) -> (Vec<Segment>, Vec<Segment>) {
    all.sort_by_key(|segment| segment.address);
    let mut is_reached = vec![false; all.len()];
    let mut pointers = Vec::from_iter(in_code);
    while let Some((pointer, slack)) = pointers.pop() {
        let first = all.partition_point(|segment| segment.end() + slack <= pointer);
        for (segment, is_reached) in all[first..].iter().zip(&mut is_reached[first..]) {
            if segment.address > pointer + slack {
                break;
            }
            if !std::mem::replace(is_reached, true) {
                pointers.extend(segment.words().map(|word| (word, 0)));
            }
        }
    }
    let (mut reached, mut rest) = (Vec::<Segment>::new(), Vec::new());
    let mut last = None;
    for (segment, is_reached) in all.into_iter().zip(is_reached) {
        let side = if is_reached { &mut reached } else { &mut rest };
        match side.last_mut().filter(|_| last == Some(is_reached)) {
            Some(run) if segment.address - run.end() < 16 => {
                run.bytes.resize((segment.address - run.address) as usize, 0);
                run.bytes.extend(segment.bytes);
            }
            _ => side.push(segment),
        }
        last = Some(is_reached);
    }
    (reached, rest)
}

/// Replaces all of the module's data.
pub(super) fn install(module: &mut Module, segments: Vec<Segment>) {
    module.data = Default::default();
    let memory = module.memories.iter_mut().next().expect("a Rust module has a memory");
    memory.data_segments.clear();
    for Segment { address, bytes } in segments {
        let offset = ConstExpr::Value(Value::I32(address as i32));
        let id = module.data.add(DataKind::Active { memory: memory.id(), offset }, bytes);
        memory.data_segments.insert(id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_stays_if_code_or_a_kept_constant_may_point_at_it() {
        let segment = |address, bytes: &[u8]| Segment { address, bytes: bytes.to_vec() };
        let table = segment(1000, &3000u32.to_le_bytes());
        let (unused, pointed_at) = (segment(2000, b"later"), segment(3000, b"now"));
        let all = vec![table.clone(), unused.clone(), pointed_at.clone()];
        let just_before_the_table = BTreeSet::from([(996, FOLDED_BYTES)]);
        assert_eq!(
            divide_segments(all, just_before_the_table),
            (vec![table, pointed_at], vec![unused])
        );
    }
}
