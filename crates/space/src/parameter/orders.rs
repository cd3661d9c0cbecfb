//! The orders in which some items can stand.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::value::Value;

/// The most items of which all orders are values: 9! is 362,880.
const MOST_PERMUTED: usize = 9;
/// The most items in orders that are listed. An item's number then fits in four bits.
const MOST_LISTED: usize = 16;

/// The values of a permutation parameter. An *order* has the number of the item in each slot.
#[derive(Debug, PartialEq, Eq)]
pub struct Orders {
    items: Vec<Value>,
    /// The orders of all positions, one after another.
    slots: Vec<u8>,
    positions: FxHashMap<u64, u32>,
}

impl Orders {
    /// Every order of `items`, or the end of a sentence that says why they cannot be permuted.
    pub(crate) fn all(items: &[Value]) -> Result<Self, String> {
        if !(2..=MOST_PERMUTED).contains(&items.len()) {
            let count = items.len();
            return Err(format!("permutes 2 to {MOST_PERMUTED} items, not {count}"));
        }
        if let Some(item) = items.iter().duplicates().next() {
            return Err(format!("has the item {item} twice"));
        }
        let is_read_back = |item: &Value| {
            let alone = std::slice::from_ref(item);
            Value::tuple(alone).as_tuple().as_deref() == Some(alone)
        };
        if let Some(item) = items.iter().find(|item| !is_read_back(item)) {
            return Err(format!(
                "has the item `{item}`; an item is a number, or a word without commas, brackets or quotes"
            ));
        }
        let slots = (0..items.len() as u8).permutations(items.len()).flatten();
        Ok(Self::new(items.to_vec(), slots.collect()))
    }

    /// The orders that `values` spell, if they are all different orders of the same items.
    pub(crate) fn spelt_by(values: &[Value]) -> Option<Self> {
        let mut items = values.first()?.as_tuple()?;
        items.sort();
        if !(2..=MOST_LISTED).contains(&items.len()) {
            return None;
        }
        let mut slots = Vec::new();
        for value in values {
            slots.extend(order_among(&items, value)?);
        }
        let orders = Self::new(items, slots);
        (orders.positions.len() == values.len()).then_some(orders)
    }

    fn new(items: Vec<Value>, slots: Vec<u8>) -> Self {
        let positions = slots.chunks(items.len()).map(key).zip(0..).collect();
        Self {
            items,
            slots,
            positions,
        }
    }

    /// What is put in order.
    pub fn items(&self) -> &[Value] {
        &self.items
    }

    /// The order at a position of the parameter's values, unless that is the inactive one.
    pub fn order(&self, position: u32) -> Option<&[u8]> {
        self.slots.chunks(self.items.len()).nth(position as usize)
    }

    /// The position of an order, if it is among the values.
    pub fn position(&self, order: &[u8]) -> Option<u32> {
        let position = *self.positions.get(&key(order))?;
        (self.order(position) == Some(order)).then_some(position)
    }

    /// The positions of the orders that swap two items of the one at `position`.
    pub fn swaps(&self, position: u32) -> Vec<u32> {
        let mut order = self.order(position).unwrap_or_default().to_vec();
        let mut found = Vec::new();
        for (one, other) in (0..order.len()).tuple_combinations() {
            order.swap(one, other);
            found.extend(self.position(&order));
            order.swap(one, other);
        }
        found
    }

    /// Kendall's distance: the pairs of items that two orders have the other way round.
    ///
    /// It is the fewest swaps of adjacent items that lead from one to the other. The inactive value
    /// differs from any order in all [`pairs`](Self::pairs).
    pub fn distance(&self, one: u32, other: u32) -> usize {
        let (Some(first), Some(second)) = (self.order(one), self.order(other)) else {
            return if one == other { 0 } else { self.pairs() };
        };
        let mut slot_in_second = [0; MOST_LISTED];
        for (slot, &item) in second.iter().enumerate() {
            slot_in_second[usize::from(item)] = slot;
        }
        let slots = first.iter().map(|&item| slot_in_second[usize::from(item)]);
        slots.tuple_combinations().filter(|(a, b)| a > b).count()
    }

    /// The number of pairs of items, which is the greatest [`distance`](Self::distance).
    pub fn pairs(&self) -> usize {
        self.items.len() * (self.items.len() - 1) / 2
    }

    pub(crate) fn values(&self) -> Vec<Value> {
        let item = |&number: &u8| &self.items[usize::from(number)];
        let spelt = |order: &[u8]| Value::tuple(order.iter().map(item));
        self.slots.chunks(self.items.len()).map(spelt).collect()
    }

    /// The position of an order, however it is spaced or bracketed.
    pub(crate) fn position_of(&self, value: &Value) -> Option<u32> {
        self.position(&order_among(&self.items, value)?)
    }
}

fn order_among(items: &[Value], value: &Value) -> Option<Vec<u8>> {
    let number = |item: &Value| Some(items.iter().position(|known| known == item)? as u8);
    let order: Vec<u8> = value
        .as_tuple()?
        .iter()
        .map(number)
        .collect::<Option<_>>()?;
    (order.len() == items.len() && order.iter().all_unique()).then_some(order)
}

fn key(order: &[u8]) -> u64 {
    order
        .iter()
        .fold(0, |key, &item| key << 4 | u64::from(item))
}
