//! The points of a side that no case passed: what a case would have had to do, and which lie behind which.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use yang_side::{Flow, Place, Point, PointId, PointKind};

/// A point that no case passed. Two decisions on one line, or in two copies of a member, have points that look
/// alike, and those come once.
pub(super) struct Unvisited<'a> {
    pub point: &'a Point,
    /// The positions of the missed ones among those that look alike.
    pub which: Vec<usize>,
    /// What no case did, in the words of the source, where those are known.
    pub deeds: IndexSet<&'a str>,
    /// The index of the one through which alone this can be reached, and which itself lies behind no other.
    pub root: Option<usize>,
    /// The nodes of the flow that stand for the missed ones.
    nodes: Vec<usize>,
}

/// The outcomes that no case took of decisions that some case came to, and the paragraphs that no
/// case entered. The decisions within either go without saying.
pub(super) fn unvisited<'a>(points: &'a [Point], visited: &HashSet<PointId>, flow: &'a Flow) -> Vec<Unvisited<'a>> {
    let decision = |kind| {
        if let PointKind::Branch(decision) = kind { Some(decision) } else { None }
    };
    let reached: HashSet<_> =
        points.iter().filter(|point| visited.contains(&point.id)).filter_map(|point| decision(point.kind)).collect();
    let is_missed = |point: &Point| {
        !visited.is_empty()
            && !visited.contains(&point.id)
            && decision(point.kind).is_none_or(|it| reached.contains(&it))
    };
    let mut alike: IndexMap<_, Vec<_>> = IndexMap::new();
    points.iter().for_each(|point| alike.entry((&point.at, &point.name)).or_default().push(point));

    let nodes_by_name = nodes_by_name(flow);
    let (mut missed, mut passed) = (Vec::new(), Vec::new());
    for ((at, name), points) in alike {
        let nodes = at.as_ref().and_then(|at| nodes_by_name.get(&(at, name.to_uppercase())));
        // Where the compiler has dropped one of several, nothing shows which node is which point.
        let nodes = nodes.filter(|nodes| nodes.len() == points.len()).map_or(&[][..], Vec::as_slice);
        passed.extend(nodes.iter().zip(&points).filter(|(_, it)| visited.contains(&it.id)).map(|(&node, _)| node));
        let which: Vec<_> = (0..points.len()).filter(|&position| is_missed(points[position])).collect();
        if let Some(&first) = which.first() {
            let nodes: Vec<_> = which.iter().filter_map(|&position| nodes.get(position).copied()).collect();
            let deeds = nodes.iter().filter_map(|&node| flow.0[node].deed.as_deref()).collect();
            missed.push(Unvisited { point: points[first], which, deeds, root: None, nodes });
        }
    }
    find_roots(&mut missed, flow, passed);
    missed
}

fn nodes_by_name(flow: &Flow) -> HashMap<(&Place, String), Vec<usize>> {
    let mut nodes: HashMap<_, Vec<_>> = HashMap::new();
    for (index, node) in flow.0.iter().enumerate() {
        nodes.entry((&node.at, node.name.to_uppercase())).or_default().push(index);
    }
    nodes.values_mut().for_each(|alike| alike.sort_by_key(|&node| flow.0[node].rank));
    nodes
}

/// One point lies behind another if, with that other barred, no way leads to it from where the cases have been.
/// So a paragraph that two missed branches perform lies behind neither.
fn find_roots(missed: &mut [Unvisited], flow: &Flow, mut starts: Vec<usize>) {
    // A paragraph that nothing names may be dead, or may be entered in a way that the flow does not show.
    starts.extend(flow.sources());
    let open = flow.reach(&starts, &[]);
    let behind = |root: usize| -> Vec<usize> {
        let reached = flow.reach(&starts, &missed[root].nodes);
        let is_cut_off = |it: &Unvisited| !it.nodes.is_empty() && it.nodes.iter().all(|&it| open[it] && !reached[it]);
        // A case came to the decision of each outcome here, so only paragraphs lie behind anything.
        (0..missed.len()).filter(|&it| it != root && !missed[it].point.is_branch() && is_cut_off(&missed[it])).collect()
    };
    let mut groups: Vec<_> = (0..missed.len()).map(|root| (root, behind(root))).collect();
    // The outermost has most behind it, and takes them all.
    groups.sort_by_key(|(_, behind)| std::cmp::Reverse(behind.len()));
    for (root, behind) in groups {
        if missed[root].root.is_none() {
            behind.into_iter().for_each(|index| _ = missed[index].root.get_or_insert(root));
        }
    }
}
