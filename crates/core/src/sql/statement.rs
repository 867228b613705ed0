//! One statement's tokens, and the texts that are made from them.

use super::lexer::{Kind, Token};

/// It has at least one token, and no semicolon.
#[derive(Clone, Debug)]
pub struct Statement<'a> {
    /// The index of its script.
    pub script: usize,
    pub tokens: Vec<Token<'a>>,
}

/// Each `name = 'value'` among the tokens, as the name and the index of the value. A table's options are written so.
pub fn assignments<'t>(tokens: &'t [Token]) -> impl Iterator<Item = (String, usize)> + 't {
    let assignment = |(index, window): (usize, &[Token])| match window {
        [name, sign, value] if sign.is("=") && value.kind == Kind::Literal => Some((name.value(), index + 2)),
        _ => None,
    };
    tokens.windows(3).enumerate().filter_map(assignment)
}

impl<'a> Statement<'a> {
    pub fn line(&self) -> usize {
        self.tokens[0].line
    }

    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.tokens.len() >= words.len() && self.tokens.iter().zip(words).all(|(token, word)| token.is(word))
    }

    /// What follows the first tokens, if anything does.
    pub fn after(mut self, count: usize) -> Option<Self> {
        self.tokens.drain(..count.min(self.tokens.len()));
        (!self.tokens.is_empty()).then_some(self)
    }

    /// The tokens outside of any parentheses.
    pub fn outermost(&self) -> impl Iterator<Item = &Token<'a>> {
        let mut depth = 0_usize;
        self.tokens.iter().filter(move |token| {
            depth = (depth + usize::from(token.is("("))).saturating_sub(token.is(")").into());
            depth == 0
        })
    }

    /// What follows `CREATE [TEMPORARY] what [IF NOT EXISTS]`, if it begins so.
    pub fn creates(&self, what: &str) -> Option<&[Token<'a>]> {
        const MODIFIERS: [&str; 3] = ["OR", "REPLACE", "TEMPORARY"];
        let is_modifier = |token: &&Token| MODIFIERS.iter().any(|word| token.is(word));
        // This is asked once for each token, so it must not follow a long run of them.
        let modifiers = self.tokens[1..].iter().take(MODIFIERS.len()).take_while(is_modifier).count();
        let (kind, rest) = self.tokens[1 + modifiers..].split_first().filter(|_| self.starts_with(&["CREATE"]))?;
        let condition = if rest.first().is_some_and(|it| it.is("IF")) { 3 } else { 0 };
        rest.get(condition..).filter(|_| kind.is(what))
    }

    /// The last part of the name of the table that it creates.
    pub fn table(&self) -> Option<String> {
        let parts = self.creates("TABLE")?.chunks(2);
        parts.into_iter().find(|part| part.get(1).is_none_or(|next| !next.is("."))).map(|part| part[0].value())
    }

    /// Whether the token at this index is the value of an option, as in `WITH ('url' = 'a')`.
    pub fn is_option_value(&self, index: usize) -> bool {
        let before = |back: usize| index.checked_sub(back).map(|index| self.tokens[index]);
        (self.creates("TABLE").is_some() || self.creates("CATALOG").is_some() || self.creates("MODEL").is_some())
            && before(1).is_some_and(|it| it.is("="))
            && before(2).is_some_and(|it| it.kind == Kind::Literal)
    }

    /// What Flink is given. It has no comments, and each token is on the line and in the column that it was.
    pub fn text(&self) -> String {
        let mut text = String::from(self.tokens[0].text);
        for token in &self.tokens[1..] {
            let last_line = token.gap.rsplit('\n').next().unwrap_or_default();
            text.extend(token.gap.matches('\n'));
            text.extend(last_line.chars().map(|_| ' '));
            text.push_str(token.text);
        }
        text
    }

    /// The same for any layout. With `options` false, also for any values of options.
    pub fn canonical(&self, options: bool) -> String {
        let mut text = String::from(self.tokens[0].text);
        for (index, pair) in self.tokens.windows(2).enumerate() {
            text.push_str(separator(&pair[0], &pair[1]));
            text.push_str(if options || !self.is_option_value(index + 1) { pair[1].text } else { "''" });
        }
        text
    }
}

/// What stands between two tokens, unless they would mean the same with or without it.
fn separator(before: &Token, after: &Token) -> &'static str {
    let is_bracket = |token: &Token| ["(", ")", ",", "[", "]", "/*+", "*/"].iter().any(|it| token.is(it));
    let is_operator = |token: &Token| token.kind == Kind::Symbol && "=<>!+-*/%|".contains(token.text);
    let is_operand = |token: &Token| token.kind != Kind::Symbol;
    let is_digits = |token: &Token| token.text.starts_with(|it: char| it.is_ascii_digit());
    let may_be_exponent = is_digits(before) && before.text.ends_with(['e', 'E']);
    let is_compound = || {
        ["<=", ">=", "<>", "!=", "||", "=>", "->", "<<"]
            .iter()
            .any(|it| it.strip_prefix(before.text) == Some(after.text))
    };
    if is_bracket(before)
        || is_bracket(after)
        || (is_operator(before) && !is_compound())
        || (is_operand(before) && is_operator(after) && !may_be_exponent)
    {
        " "
    } else if after.gap.is_empty() {
        ""
    } else if before.text.ends_with('\'') && after.kind == Kind::Literal && after.gap.contains('\n') {
        // Only a line break joins two literals.
        "\n"
    } else {
        " "
    }
}
