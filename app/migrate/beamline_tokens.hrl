%% `before' is the white space and the comments in front of it, and `indent' the blanks that start
%% its line. `place' counts the tokens of a file.
-record(token, {
    category :: atom(),
    value :: term(),
    text :: string(),
    before = "" :: string(),
    indent = "" :: string(),
    line = 0 :: non_neg_integer(),
    place = 0 :: non_neg_integer()
}).

%% What stands between two brackets, or between a keyword and its `end'.
-record(group, {open :: #token{}, items :: [#token{} | #group{}], close :: #token{}}).

-define(IS(Category), #token{category = Category}).
-define(ATOM(Name), #token{category = atom, value = Name}).
-define(VARIABLE(Name), #token{category = var, value = Name}).
-define(GROUP(Category, Items), #group{open = #token{category = Category}, items = Items}).
